import fc from 'fast-check';
import { retrace } from '../../core/rules/proof/retrace.js';
import { lastSeen, moved, observe, unseenState } from '../../core/rules/proof/sighting.js';

const day = (number) => new Date(Date.UTC(2030, 0, 1) + number * 86_400_000);
const signature = fc.record({ severity: fc.constantFrom('low', 'high') });
const sighting = fc.oneof(
  { arbitrary: fc.record({ word: fc.constant('reported'), signature }), weight: 3 },
  fc.record({ word: fc.constantFrom('reported', 'set_aside'), signature, suppression: fc.constant('In the source.') }),
  fc.record({ word: fc.constantFrom('gone', 'unproven'), reason: fc.constant('It looked.') }),
  fc.record({ word: fc.constantFrom('unmentioned', 'not_exploitable') }),
);
const scanStep = fc.record({ sighting, daysLate: fc.constantFrom(0, 0, 0, 2.5), isUndone: fc.boolean() });
const decisionStep = fc.record({ status: fc.constantFrom('muted', 'accepted', 'resolved', 'open'), signature });
const FIRST = { sighting: { word: 'reported', signature: { severity: 'low' } }, daysLate: 0, isUndone: false };
const anySteps = fc.array(fc.oneof(scanStep, scanStep, decisionStep), { maxLength: 14 }).map((steps) =>
  [FIRST, ...steps].map((step, index) =>
    step.status
      ? { at: day(index), what: decision(step, index) }
      : {
          ...step,
          scan: `scan ${index}`,
          position: index + 1,
          at: day(index - step.daysLate),
          applied_at: day(index),
        },
  ),
);

function decision({ status, signature }, index) {
  const terms = status === 'accepted' && {
    expires_at: day(index + 3.2).toISOString(),
    acceptance: `acceptance ${index}`,
  };
  return { type: 'decided', at: day(index), status, signature, justification: 'Because.', ...terms };
}

/** As it happens, one step after another, with a timer that is never late. */
function lived(steps, now) {
  let state = unseenState(day(0));
  const scope = {};
  for (const step of steps) {
    state = moved(state, { type: 'clock', at: step.applied_at ?? step.at }).state;
    if (step.what) state = moved(state, { ...step.what, acceptanceUntil: () => step.what.acceptance }).state;
    else {
      state = observe(state, step.sighting, step, scope).state;
      if (!(scope.seen_at > step.at)) scope.seen_at = step.at;
    }
  }
  return { state: moved(state, { type: 'clock', at: now }).state, scope };
}

/** As it is stored, where a scan that repeats the one before it leaves no record. */
function pastOf(steps) {
  const scans = steps.filter(({ scan }) => scan);
  const changes = scans.filter(
    ({ sighting }, index) => JSON.stringify(sighting) !== JSON.stringify(scans[index - 1]?.sighting),
  );
  return {
    runs: changes.map(({ sighting, position }) => ({ ...sighting, from: position })),
    happenings: steps.filter(({ what }) => what),
  };
}

test('what is stored of any past gives the state that would hold without any of its scans, late ones and expiries included', () => {
  fc.assert(
    fc.property(anySteps, (steps) => {
      const [kept, now] = [steps.filter(({ isUndone }) => !isUndone), day(steps.length)];
      const retraced = retrace(
        pastOf(steps),
        kept.filter(({ scan }) => scan),
        {},
        now,
      );
      expect(retraced.state).toEqual(lived(kept, now).state);
    }),
    { numRuns: 2000 },
  );
});

test('a finding is fixed only with a closure, is never both closed and not-seen, and was last seen in its newest report', () => {
  fc.assert(
    fc.property(anySteps, (steps) => {
      const { state, scope } = lived(steps, day(steps.length));
      const { status, closure } = state.standing;
      const proof = steps.find(({ scan }) => scan === closure?.id);
      expect(status === 'fixed').toBe(['gone', 'not_exploitable'].includes(proof?.sighting?.word));
      if (state.tags.includes('not-seen')) expect(['open', 'accepted']).toContain(status);
      const timely = steps.filter(({ sighting, daysLate }) => sighting?.word === 'reported' && !daysLate);
      expect(lastSeen(state, scope) >= timely.at(-1).at).toBe(true);
    }),
    { numRuns: 1000 },
  );
});

test('a finding that only an undone scan reported does not exist, and a scan that was interrupted repeats nothing', () => {
  const visit = (position, more = {}) => ({
    scan: `scan ${position}`,
    position,
    at: day(position),
    applied_at: day(position),
    ...more,
  });
  const past = { runs: [{ ...FIRST.sighting, from: 1 }], happenings: [] };
  expect(retrace(past, [], {}, day(9))).toBeUndefined();
  expect(retrace(past, [visit(2, { interrupted: true })], {}, day(9))).toBeUndefined();
  expect(retrace(past, [visit(2, { interrupted: true }), visit(3)], {}, day(9)).first.scan).toBe('scan 3');
});
