import { z } from 'zod';
import { Flag } from '../../../rules/input.js';
import { Refusal } from '../../../rules/refusal.js';
import { decodeLoosely } from '../../../rules/text.js';
import { slugOf } from '../../classification.js';
import { ShortText } from '../../fields.js';
import type { Gap } from '../../importer.js';
import { placeOf, walkJson, type JsonEvent } from '../../reading/json-walker.js';
import type { ReportSource } from '../../reading/source.js';
import { ArtifactLocation, Notification, Rule } from './schema.js';

/** Rules and artifacts stay in memory while the results stream by. */
const MAX_DESCRIPTORS = 1_000_000;
const MAX_RUNS = 10_000;

/** What a run's results refer to. */
export interface Run {
  tool: string;
  repository?: string;
  rules: Rule[];
  extensionRules: Rule[][];
  rulesById: Map<string, Rule>;
  artifacts: (string | undefined)[];
  roots: string[];
  failed: boolean;
  notifications: { at: string; isError: boolean; location?: ArtifactLocation }[];
}

function withoutFileScheme(uri: string): string {
  return decodeLoosely(uri)
    .replaceAll('\\', '/')
    .replace(/^file:(\/\/)?/i, '');
}

/** The file's path within the checkout, which must not depend on where the checkout was. */
export function pathOf(run: Run, location: ArtifactLocation | undefined): string | undefined {
  const uri = location?.uri ?? run.artifacts[location?.index ?? -1];
  if (uri === undefined || /^https?:\/\//i.test(uri)) return uri;
  const path = withoutFileScheme(uri);
  const root = run.roots.find((candidate) => path.startsWith(candidate)) ?? '';
  return path.slice(root.length).replace(/^(\.\/)+/, '');
}

function addRule(run: Run, list: Rule[], { value }: JsonEvent): void {
  const rule = Rule.safeParse(value).data ?? Rule.parse({});
  list.push(rule);
  if (rule.id && !run.rulesById.has(rule.id)) run.rulesById.set(rule.id, rule);
}

function addNotification(run: Run, event: JsonEvent): void {
  const { level = 'warning', message, locations } = Notification.safeParse(event.value).data ?? {};
  if (level !== 'error' && level !== 'warning') return;
  // Semgrep names the file only in its message.
  const named = /^(?:Syntax error|Partial ?parsing|Timeout)[^\n]{0,200}? (?:at line|on) ([^\s:]+)/i.exec(
    message?.text ?? '',
  );
  const location =
    locations?.[0]?.physicalLocation?.artifactLocation ?? (named ? { uri: named[1], index: undefined } : undefined);
  run.notifications.push({ at: placeOf(event), isError: level === 'error', location });
}

const Roots = z.record(z.string(), z.object({ uri: z.string().optional() }));

const READERS: Record<string, (run: Run, event: JsonEvent) => void> = {
  'runs.*.tool.driver.name': (run, { value }) => {
    // Without any version in the name, so that an upgrade does not look like another tool.
    const name = ShortText.safeParse(value).data?.replace(/\s+v?\d[\w.+-]*$/, '');
    run.tool = slugOf(name ?? '') || run.tool;
  },
  'runs.*.tool.driver.rules.*': (run, event) => addRule(run, run.rules, event),
  'runs.*.tool.extensions.*.rules.*': (run, event) =>
    addRule(run, (run.extensionRules[Number(event.path[4])] ??= []), event),
  'runs.*.artifacts.*.location': (run, { value, path }) => {
    run.artifacts[Number(path[3])] = ArtifactLocation.safeParse(value).data?.uri;
  },
  'runs.*.originalUriBaseIds': (run, { value }) => {
    const uris = Object.values(Roots.safeParse(value).data ?? {}).flatMap(({ uri }) =>
      uri?.startsWith('file:') ? [uri] : [],
    );
    run.roots = uris.slice(0, 100).map((uri) => withoutFileScheme(uri).replace(/\/?$/, '/'));
  },
  'runs.*.versionControlProvenance.*.repositoryUri': (run, { value }) => {
    run.repository ??= ShortText.safeParse(value).data;
  },
  'runs.*.invocations.*.executionSuccessful': (run, { value }) => {
    run.failed ||= Flag.safeParse(value).data === false;
  },
  'runs.*.invocations.*.toolExecutionNotifications.*': addNotification,
  'runs.*.invocations.*.toolConfigurationNotifications.*': addNotification,
};

export function emptyRun(): Run {
  return {
    tool: 'sarif',
    rules: [],
    extensionRules: [],
    rulesById: new Map(),
    artifacts: [],
    roots: [],
    failed: false,
    notifications: [],
  };
}

/** A pass of its own, because tools may write `results` before the rules and artifacts that they point at. */
export async function readRuns(source: ReportSource): Promise<Map<number, Run>> {
  const runs = new Map<number, Run>();
  let hasRunList = false;
  let descriptors = 0;
  for await (const events of walkJson(source, ['version', ...Object.keys(READERS)])) {
    for (const event of events) {
      hasRunList ||= event.route === 'runs';
      if (event.route === 'version' && !ShortText.safeParse(event.value).data?.startsWith('2.')) {
        throw new Refusal('invalid', 'version: only SARIF 2 is read.');
      }
      const read = READERS[event.route];
      if (!read) continue;
      const run = runs.get(Number(event.path[1])) ?? emptyRun();
      runs.set(Number(event.path[1]), run);
      read(run, event);
      if ((descriptors += 1) > MAX_DESCRIPTORS || runs.size > MAX_RUNS) {
        throw new Refusal(
          'too_large',
          `The report has more than ${MAX_RUNS} runs or ${MAX_DESCRIPTORS} rules and artifacts.`,
        );
      }
    }
  }
  if (!hasRunList) throw new Refusal('invalid', 'A SARIF report needs a `runs` list.');
  return runs;
}

export function gapsOf(run: Run, index: number): Gap[] {
  const gaps = run.notifications.flatMap(({ at, isError, location }): Gap[] => {
    const file = pathOf(run, location);
    if (file) return [{ type: 'gap', file, reason: `the tool could not fully analyse ${file}` }];
    return isError ? [{ type: 'gap', reason: `the tool reported an error at ${at}` }] : [];
  });
  return run.failed ? [{ type: 'gap', reason: `runs[${index}] has executionSuccessful: false` }, ...gaps] : gaps;
}
