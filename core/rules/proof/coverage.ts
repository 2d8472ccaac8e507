import { unique } from '../text.js';
import { Names } from './names.js';
import { isAbsolute, type Distance } from './paths.js';
import type { Spot } from './spot.js';
import type { Examined, Gap, Statement, ToolRan } from './statements.js';
import { describeSubject, PROJECT, subjectLabel, type Subject } from './subject.js';

/** What the uploader and the config say about a scan. */
export interface Terms {
  partial?: boolean;
  complete?: boolean;
  /** The upload names what it scanned. */
  hasTarget?: boolean;
  absence_closes?: boolean;
}

/** What it means that a report leaves a finding out. */
export type Absence =
  | { word: 'gone'; reason: string }
  | { word: 'unproven'; reason: string }
  /** The scan was never meant to repeat it. */
  | { word: 'unmentioned' };

interface Extent {
  kinds?: string[];
  rules?: Names;
  places?: Names;
}

interface Area {
  tool: string;
  subject: Subject;
  ambiguity?: string;
  extents: Map<string, Extent>;
  /** How many places the scan before listed, and how many of those this one lists. */
  overlap?: { listed: number; kept: number };
}

/** A subject of a scan, for people to read. */
export interface AreaSummary extends Pick<Area, 'tool' | 'subject'> {
  examined: string;
}

function gapLabel({ tool, subject, rule, place }: Partial<Gap>): string {
  return [subject ? subjectLabel(tool ?? '', subject) : tool, rule, place].join('\0');
}

/** A failure at an absolute path may be about any file of that name that another checkout folder held. */
function withAnyCheckout(places: (string | undefined)[]): (string | undefined)[] {
  return places.flatMap((place) =>
    place && isAbsolute(place) ? [place, `*${place.slice(place.lastIndexOf('/'))}`] : [place],
  );
}

const KIND_NAMES: Record<string, string> = {
  sca: 'vulnerable packages',
  sast: 'flaws in code',
  iac: 'flaws in configuration',
  dast: 'flaws of a site',
  secret: 'secrets',
  license: 'licences',
  misconfiguration: 'misconfigurations',
};

function placesIn(area: Area | undefined): Names[] {
  return [...(area?.extents.values() ?? [])].flatMap(({ places }) => places ?? []);
}

/** The rule and the place by which the area covers this spot, if it does. */
function coverOf({ extents }: Area, spot: Spot): { rule?: string; place?: string } | undefined {
  for (const { kinds, rules, places } of extents.values()) {
    const [rule, place] = [rules?.find(spot.rules), places?.find(spot.places)];
    if ((!kinds || kinds.includes(spot.kind)) && (!rules || rule) && (!places || place)) return { rule, place };
  }
  return undefined;
}

function describeExtent({ kinds, rules, places }: Extent): string {
  const what = [kinds?.map((kind) => KIND_NAMES[kind] ?? kind).join(', '), rules?.describe('rule')]
    .filter(Boolean)
    .join(', ');
  return [places?.describe('place') ?? (rules ? undefined : 'all of it'), what].filter(Boolean).join(' for ');
}

/** The one rule that decides whether a scan shows a finding to be fixed. Importers only supply its facts. */
export class Coverage {
  private readonly ran = new Map<string, ToolRan>();
  private readonly areas = new Map<string, Area>();
  /** By `gapLabel`. */
  private readonly gaps = new Map<string, Gap>();

  constructor(private readonly terms: Terms) {}

  /** Returns whether the statement says anything new. */
  add(statement: Statement): boolean {
    if (statement.type === 'tool') {
      const isNew = !this.ran.has(statement.tool);
      if (isNew) this.ran.set(statement.tool, statement);
      return isNew;
    }
    if (statement.type === 'gap') return this.addGap(statement);
    const size = this.areas.size;
    const area = this.areaOf(statement.tool, statement.subject);
    if (statement.type === 'examined') return this.addExtent(area, statement);
    const isNewlyAmbiguous = !area.ambiguity && statement.ambiguity !== undefined;
    area.ambiguity ??= statement.ambiguity;
    return isNewlyAmbiguous || this.areas.size > size;
  }

  private areaOf(tool: string, subject: Subject): Area {
    const label = subjectLabel(tool, subject);
    let area = this.areas.get(label);
    if (!area) this.areas.set(label, (area = { tool, subject, extents: new Map() }));
    return area;
  }

  private addGap(gap: Gap): boolean {
    if (gap.subject && !gap.tool) throw new Error('A gap in a subject must name its tool.');
    if (gap.subject && gap.tool) this.areaOf(gap.tool, gap.subject);
    const label = gapLabel(gap);
    const known = this.gaps.get(label);
    const isNew = !known || (known.is_minor === true && !gap.is_minor);
    if (isNew) for (const place of withAnyCheckout([gap.place])) this.gaps.set(gapLabel({ ...gap, place }), gap);
    return isNew;
  }

  private addExtent({ extents }: Area, { kinds, rules, places }: Examined): boolean {
    // Statements that differ in one list only make one extent.
    const label = JSON.stringify([kinds, places ? (rules ?? 'places') : rules && 'rules']);
    const known = extents.get(label);
    const extent = known ?? { kinds, rules: rules && new Names(), places: places && new Names() };
    extents.set(label, extent);
    const grew = [extent.rules?.add(rules ?? []), extent.places?.add(places ?? [])];
    return !known || grew.includes(true);
  }

  get tools(): string[] {
    return unique([...this.ran.keys(), ...[...this.areas.values()].map(({ tool }) => tool)]);
  }

  get subjectCount(): number {
    return this.areas.size;
  }

  private gapAt(tool: string, subject: Subject, { rules, places }: Omit<Spot, 'kind'>): Gap | undefined {
    if (this.gaps.size === 0) return undefined;
    for (const owner of [{}, { tool }, { tool, subject }])
      for (const rule of [undefined, ...rules])
        for (const place of withAnyCheckout([undefined, ...places])) {
          const gap = this.gaps.get(gapLabel({ ...owner, rule, place }));
          if (gap) return gap;
        }
    return undefined;
  }

  /** The first sign that the tool failed for a whole subject. */
  private failure(only?: string): Gap | undefined {
    for (const gap of this.gaps.values())
      if (!gap.rule && !gap.place && (!only || (gap.tool ?? only) === only)) return gap;
    return undefined;
  }

  private whoVouches(tool: string): string | undefined {
    if (this.terms.complete) return 'The uploader stated that the scan was complete';
    const isTrusted = this.terms.absence_closes && this.ran.get(tool)?.method === 'explores';
    return isTrusted ? "The config's absence_closes takes an agent's run as complete" : undefined;
  }

  /** Decides on a finding of this tool and subject that the report does not have. */
  absence(tool: string, subject: Subject, spot: Spot): Absence {
    const { partial, complete, hasTarget, absence_closes } = this.terms;
    const ran = this.ran.get(tool);
    const isUnknown = subject.kind === 'unknown';
    // A finding from before subjects were stored is the project's unless a report has claimed it for another.
    const own = isUnknown ? PROJECT : subject;
    const area = this.areas.get(subjectLabel(tool, own));
    if (partial || ran?.method === 'listens' || !(area ?? (complete || isUnknown))) return { word: 'unmentioned' };
    const unproven = (reason: string): Absence => ({ word: 'unproven', reason });
    if (absence_closes === false) return unproven('the config has absence_closes off');
    const gap = this.gapAt(tool, own, spot) ?? (area ? undefined : this.failure(tool));
    if (gap) return unproven(gap.reason);
    const cover = area && (hasTarget || !area.ambiguity) ? coverOf(area, spot) : undefined;
    if (cover) {
      const { rule, place } = cover;
      const where = [place, place && own.kind === 'project' ? undefined : describeSubject(own)].filter(Boolean);
      const what = `${where.join(' in ')}${rule ? ` for ${rule}` : ''}`;
      return { word: 'gone', reason: `${tool} examined ${what}, and no longer reports it.` };
    }
    const voucher = this.whoVouches(tool);
    if (voucher) return { word: 'gone', reason: `${voucher}, and ${tool} no longer reports it.` };
    if (!area) return unproven('it was stored before findings had subjects, and may belong to another');
    if (area.ambiguity && !hasTarget) return unproven(`${area.ambiguity}, and the upload has no target`);
    return unproven(ran?.unproven ?? 'the report does not show that the tool looked for it');
  }

  /**
   * How far a file may have moved, given the scan `before`. One that the report still names has not moved. One that it
   * leaves out may just not have been scanned, unless the report has most of the other files.
   */
  reachOf(tool: string, subject: Subject, spot: Spot, before: Coverage): Distance | undefined {
    const label = subjectLabel(tool, subject);
    const [area, file = ''] = [this.areas.get(label), spot.places[0]];
    if (!area || this.terms.partial || this.gapAt(tool, subject, spot)) return undefined;
    const [now, then] = [placesIn(area), placesIn(before.areas.get(label))];
    if (now.some((places) => places.has(file))) return undefined;
    if (this.terms.complete || coverOf(area, spot)) return 'sibling';
    if (!area.overlap) {
      const [listed, all] = [new Set(then.flatMap((places) => [...places])), new Names()];
      for (const places of now) all.add([...places]);
      area.overlap = { listed: listed.size, kept: [...listed].filter((place) => all.find([place])).length };
    }
    const others = area.overlap.listed - spot.places.filter((place) => then.some((places) => places.has(place))).length;
    if (others === 0) return 'nearby';
    return 2 * area.overlap.kept >= others ? 'sibling' : 'checkout';
  }

  summaries(): AreaSummary[] {
    const nowhere = { rules: [], places: [] };
    return [...this.areas.values()].map(({ tool, subject, extents }) => {
      const failure = this.gapAt(tool, subject, nowhere);
      const parts = failure ? [] : [...extents.values()].slice(0, 5).map(describeExtent);
      return {
        tool,
        subject,
        examined:
          parts.join('; ') || `nothing${failure ? `, because ${failure.reason}` : ', as far as the report shows'}`,
      };
    });
  }

  /** Why the lack of findings would not show that there are none. `hasResults`: the report has any record or verdict. */
  doubt(hasResults: boolean): string | undefined {
    const examinedAny = [...this.areas.values()].some(({ extents }) => extents.size > 0);
    const isKnown = hasResults || examinedAny || this.tools.some((tool) => this.whoVouches(tool));
    const gap = this.failure() ?? [...this.gaps.values()].find(({ is_minor }) => !is_minor);
    return gap?.reason ?? (isKnown ? undefined : 'the report does not show that anything was examined');
  }

  /** Why some rule or place was left unexamined. */
  get firstGap(): string | undefined {
    return this.gaps.values().next().value?.reason;
  }
}
