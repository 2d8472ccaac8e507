import type { DependencyFixer, Updated } from '../fixer.js';
import { AlreadyFixed, Unfixable } from '../obstacle.js';
import { folderOf, within } from '../paths.js';
import { type Affected, installedVersion, isVulnerable, lowestFix, MAVEN } from '../versions.js';
import type { Workspace } from '../workspace.js';
import { type Pom, withManagedVersion, withValues } from './edits.js';
import { childOf, descendantsOf, type Element, parsePom, valueOf } from './pom.js';

const MAX_REFERENCES = 20;
const FLAVOUR = /-(jre|android)$/;

/** The POM, its parents that lie in the repository, and its modules. A scanner reports on them all under the first. */
async function familyOf(workspace: Workspace, file: string): Promise<Pom[]> {
  const poms = new Map<string, Pom | undefined>();
  const load = async (folder: string, relative: string): Promise<Pom | undefined> => {
    const path = within(folder, relative.endsWith('.xml') ? relative : `${relative}/pom.xml`);
    if (path === undefined || poms.has(path)) return poms.get(path ?? '');
    const text = await workspace.read(path);
    poms.set(path, text === undefined ? undefined : { path, text, project: parsePom(text, path) });
    return poms.get(path);
  };
  const first = await load('', file);
  const built = new Set(first && [first]);
  for (const pom of built) {
    for (const { text } of childOf(pom.project, 'modules')?.children ?? []) {
      const module = await load(folderOf(pom.path), text.trim());
      if (module) built.add(module);
    }
  }
  for (const pom of built) {
    const declared = childOf(pom.project, 'parent');
    const relative = declared && (valueOf(declared, 'relativePath') ?? '..');
    const parent = relative ? await load(folderOf(pom.path), relative) : undefined;
    if (
      !parent ||
      valueOf(parent.project, 'artifactId') !== valueOf(declared, 'artifactId') ||
      lineOf(parent).includes(pom)
    )
      continue;
    built.add((pom.parent = parent));
  }
  return [...built];
}

function lineOf(pom: Pom): Pom[] {
  return pom.parent ? [pom, ...lineOf(pom.parent)] : [pom];
}

/** Follows `${property}` to the element that holds the value, as seen from this POM. */
function holderOf(pom: Pom, element: Element | undefined, hops = 0): Element | undefined {
  const property = /^\$\{([^}]+)\}$/.exec(element?.text.trim() ?? '')?.[1];
  if (!property) return element;
  const definition = lineOf(pom)
    .map(({ project }) => childOf(childOf(project, 'properties'), property))
    .find(Boolean);
  return hops < MAX_REFERENCES ? holderOf(pom, definition, hops + 1) : undefined;
}

/** Each dependency with a version, once for every POM that declares or inherits it, since each may set its properties anew. */
function* versionedIn(family: Pom[]): Generator<{ name: string; holder?: Element }> {
  for (const pom of family) {
    for (const element of lineOf(pom).flatMap(({ project }) => descendantsOf(project))) {
      const version = element.name === 'dependency' ? childOf(element, 'version') : undefined;
      if (!version) continue;
      const name = ['groupId', 'artifactId']
        .map((part) => holderOf(pom, childOf(element, part))?.text.trim())
        .join(':');
      yield { name, holder: holderOf(pom, version) };
    }
  }
}

/** Guava publishes each release twice, and advisories name only one of the two. */
function inFlavourOf(version: string | undefined, advisories: Affected[]): Affected[] {
  const flavour = FLAVOUR.exec(version ?? '')?.[0];
  return flavour
    ? advisories.map((advisory) => ({ ...advisory, fixes: advisory.fixes.map((fix) => fix.replace(FLAVOUR, flavour)) }))
    : advisories;
}

export const fixMaven: DependencyFixer = async ({ name, file, advisories }, workspace) => {
  const family = await familyOf(workspace, file);
  const versioned = [...versionedIn(family)];
  const own = versioned.filter((dependency) => dependency.name === name);
  const installed = installedVersion(MAVEN, advisories);
  const { bumps, notes }: Updated = { bumps: [], notes: [] };
  if (own.length === 0 && family[0]) {
    const to = lowestFix(MAVEN, installed, inFlavourOf(installed, advisories));
    workspace.write(file, withManagedVersion(family[0], name, to));
    return {
      bumps: [{ from: installed, to }],
      notes: [`${file} gave ${name} no version of its own, so dependencyManagement now sets it.`],
    };
  }

  const values = new Map<Element, string>();
  for (const holder of new Set(own.map((dependency) => dependency.holder))) {
    const written = holder?.text.trim() ?? '';
    const from = written.replace(/^\[(.*)\]$/, '$1');
    if (!holder || !MAVEN.isValid(from))
      throw new Unfixable(`The version of ${name} is a range, or a property that the repository does not set.`);
    if (!isVulnerable(MAVEN, from, inFlavourOf(from, advisories))) continue;
    const to = lowestFix(MAVEN, from, inFlavourOf(from, advisories));
    values.set(holder, written.replace(from, to));
    bumps.push({ from, to });
    const sharers = new Set(
      versioned.filter((other) => other.holder === holder && other.name !== name).map((other) => other.name),
    );
    if (sharers.size > 0)
      notes.push(
        `The property ${holder.name} also sets the version of ${[...sharers].slice(0, 10).join(', ')}. Check that ${to} exists for them.`,
      );
  }
  if (values.size === 0) throw new AlreadyFixed(`${file} asks for no vulnerable version of ${name}.`);
  for (const pom of family) workspace.write(pom.path, withValues(pom, values));
  return { bumps, notes };
};
