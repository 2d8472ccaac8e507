import { setTimeout as sleep } from 'node:timers/promises';
import { fakeGitLab } from '../support/fake-hosts.js';
import { connected, semgrepOf, SOURCE, weakHash } from '../support/fixing.js';
import { sarifReport, word } from '../support/reports.js';
import { inSeconds } from '../support/waiting.js';
import { Caller } from './caller.js';
import { dice } from './dice.js';

const STATUSES = ['open', 'in_progress', 'muted', 'false_positive', 'accepted', 'wont_fix'];
const names = (from, count) => Array.from({ length: count }, (_, index) => word(from + index));
const TRIAGED = sarifReport(names(0, 30));

/** An organisation with a repository, and enough findings for each client to have its own. */
export async function prepareTenant({ context, urls: [url] }, kills) {
  const supply = Math.min(10 + 4 * kills, 500);
  const paths = Array.from({ length: supply }, (_, index) => `${[...`${index}`.padStart(3, '0')].join('/')}.js`);
  const host = await fakeGitLab(Object.fromEntries(paths.map((path) => [path, SOURCE])));
  const tenant = await connected(host.connection, semgrepOf(...paths.map((path) => weakHash(path))), {
    on: { context, url },
  });
  const scanned = async (config, report) => {
    await tenant.api.scan(report, { config });
    return (await tenant.api.findings({ config })).map(({ id }) => id);
  };
  const [triaged, expiring] = await Promise.all([
    scanned('triage', TRIAGED),
    scanned('expiring', sarifReport(names(0, supply))),
  ]);
  return { ...tenant, host, triaged, expiring };
}

/** Each does one step of one user's work, and writes down what it was told. */
function clients({ api, admin, ids, triaged, expiring }, caller, witness, ledger) {
  const reaches = async (path, isThere) => {
    for (const end = Date.now() + 300_000; Date.now() < end; await sleep(500)) {
      const record = await caller.insist(api, 'GET', path);
      if (isThere(record)) return record;
    }
    throw new Error(`${path} did not get on for five minutes.`);
  };
  const upload = (config, report, step) =>
    caller.insist(api, 'POST', `/scans?config=${config}`, report, { 'idempotency-key': `${step}` });
  const pipeline =
    (config, largest) =>
    async (step, { below }) => {
      const titles = names(below(100), step % 6 === 1 ? largest : 20 + below(200));
      const scans = (ledger.uploads[config] ??= []);
      scans.push({ id: (await upload(config, sarifReport(titles), step)).id, titles });
      // Two at a time, so that they queue and the load stays bounded.
      if (step > 0) await reaches(`/scans/${scans.at(-2).id}`, ({ phase }) => phase === 'done');
    };
  return {
    small: pipeline('small', 300),
    large: pipeline('large', 4500),
    async rescans(step) {
      const { id } = await upload('triage', TRIAGED, step);
      await reaches(`/scans/${id}`, ({ phase }) => phase === 'done');
      await sleep(1500);
    },
    /** Never repeated, so that a decision with an unknown outcome is seen to be applied wholly or not at all. */
    async decisions(step, { pick }) {
      const id = pick(triaged);
      const possible = (ledger.possibleStatuses[id] ??= ['open']);
      const status = pick(STATUSES.filter((other) => !possible.includes(other)));
      if (!status) return;
      const justification = `Decision ${step}`;
      const isAcknowledged = Boolean(await caller.attempt(api, 'PATCH', `/findings/${id}`, { status, justification }));
      ledger.decisions.push({ id, justification, isAcknowledged });
      ledger.possibleStatuses[id] = isAcknowledged ? [status] : [...possible, status];
    },
    async shortAcceptances(step, { below }) {
      const id = expiring[step];
      const change = { status: 'accepted', expires_at: inSeconds(4 + below(6)) };
      const finding = id && (await caller.attempt(api, 'PATCH', `/findings/${id}`, change));
      if (finding) ledger.shortAcceptances.push({ id, acceptance: finding.acceptance_id });
      await sleep(1000);
    },
    async evidence(step, { pick, below }) {
      const text = `Answer ${step}\n`.repeat(1 + below(40_000));
      const file = await caller.attempt(api, 'POST', `/findings/${pick(ids)}/evidence?kind=response`, text);
      if (file) ledger.evidence.push({ id: file.id, text });
      await sleep(2000);
    },
    async tickets(step) {
      if (ids[step]) ledger.tickets.push(await caller.insist(api, 'POST', `/findings/${ids[step]}/tickets`, {}));
      await sleep(700);
    },
    async fixes(step) {
      if (!ids[step]) return;
      const [{ id }] = (await caller.insist(api, 'POST', '/fixes/request', { ids: [ids[step]] })).attempts;
      const { diff_hash } = await reaches(`/fixes/${id}`, ({ status }) => status !== 'queued');
      await caller.insist(admin, 'POST', `/fixes/${id}/approve`, { diff_hash });
      ledger.fixes.push({ id, finding: ids[step] });
    },
    reads: (_step, { pick }) => caller.attempt(api, 'GET', pick(['/findings', '/findings/summary', '/issues'])),
    watches: () => witness.attempt(api, 'GET', '/findings/summary'),
  };
}

/** Runs every client until `stop`, which returns what they were told. Each rests one to three times `restMs` after a step. */
export function startLoad({ urls, witnessUrl }, tenant, { seed, restMs }) {
  const [caller, witness] = [new Caller(urls), new Caller([witnessUrl])];
  const ledger = {
    uploads: {},
    possibleStatuses: {},
    decisions: [],
    shortAcceptances: [],
    evidence: [],
    tickets: [],
    fixes: [],
  };
  let isStopped = false;
  const running = Object.entries(clients(tenant, caller, witness, ledger)).map(async ([name, act]) => {
    const rolls = dice(seed, name);
    try {
      for (let step = 0; !isStopped; step += 1)
        await act(step, rolls).then(() => sleep(restMs + rolls.below(2 * restMs)));
    } catch (error) {
      caller.faults.push(`The client for ${name} gave up: ${error.message}`);
    }
  });
  return {
    ledger,
    async stop() {
      isStopped = true;
      await Promise.all(running);
      return { ...ledger, faults: [...caller.faults, ...witness.faults], answers: caller.answers };
    },
  };
}
