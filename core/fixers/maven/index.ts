import type { DependencyFixer, Update, Updated } from '../fixer.js';
import { AlreadyFixed, Unfixable } from '../obstacle.js';
import { type Affected, installedVersion, isVulnerable, lowestFix, MAVEN } from '../versions.js';
import type { Workspace } from '../workspace.js';
import { withManagedVersion, withValues } from './edits.js';
import { familyOf, holdersOf, lineOf, type Pom } from './family.js';
import { childOf, type Element, valueOf } from './pom.js';

const FLAVOUR = /-(jre|android)$/;
const RELEASE_WORD = /\.(RELEASE|Final|GA)$/i;

interface Use {
  name: string;
  element: Element;
  line: Pom[];
}

/** A dependency counts once more for each POM that inherits it and has properties, since those may give it another version. */
function usesIn(family: Pom[]): Use[] {
  return family.flatMap((pom) => {
    const line = lineOf(pom);
    const nameOf = (element: Element): string =>
      ['groupId', 'artifactId'].map((part) => holdersOf(line, childOf(element, part))[0]?.text.trim()).join(':');
    const overrides = [...pom.properties.keys()].some((property) =>
      line.slice(1).some(({ properties }) => properties.has(property)),
    );
    return (overrides ? line : [pom]).flatMap(({ dependencies }) =>
      dependencies.map((element) => ({ name: nameOf(element), element, line })),
    );
  });
}

/** Guava publishes each release twice, and advisories name only one of the two. */
function inFlavourOf(version: string | undefined, advisories: Affected[]): Affected[] {
  const flavour = FLAVOUR.exec(version ?? '')?.[0];
  return flavour
    ? advisories.map((advisory) => ({ ...advisory, fixes: advisory.fixes.map((fix) => fix.replace(FLAVOUR, flavour)) }))
    : advisories;
}

/** Advisories often leave out the suffix that a project gives all its versions. */
function bump({ name, advisories }: Update, from: string | undefined, { bumps, notes }: Updated): string {
  const lowest = lowestFix(MAVEN, from, inFlavourOf(from, advisories));
  const lacksSuffix = /^[\d.]+$/.test(lowest) && /[a-z]/i.test(from ?? '');
  const isSameLine = lowest.split('.', 2).join() === from?.split('.', 2).join();
  const to = lacksSuffix && isSameLine ? lowest + (RELEASE_WORD.exec(from)?.[0] ?? '') : lowest;
  if (lacksSuffix && to === lowest)
    notes.push(
      `${name} ${from ?? ''} has a suffix, and the report's ${to} has none. Check that it is published under that name.`,
    );
  bumps.push({ from, to });
  return to;
}

function pin(update: Update, workspace: Workspace, [first, ...modules]: Pom[], own: Use[]): Updated {
  const { name, file, advisories } = update;
  if (!first || modules.some((module) => !lineOf(module).includes(first)))
    throw new Unfixable(`No POM gives ${name} a version, and not every module inherits from ${file}.`);
  if (own.some(({ element }) => childOf(element, 'classifier') ?? (valueOf(element, 'type') ?? 'jar') !== 'jar'))
    throw new Unfixable(`${name} is used with a classifier or a type, and no POM gives it a version.`);
  const result: Updated = {
    bumps: [],
    notes: [`${file} gave ${name} no version of its own, so dependencyManagement now sets it.`],
    added: true,
  };
  workspace.write(file, withManagedVersion(first, name, bump(update, installedVersion(MAVEN, advisories), result)));
  return result;
}

export const fixMaven: DependencyFixer = async (update, workspace) => {
  const { name, file, advisories } = update;
  const { built, all } = await familyOf(workspace, file);
  const uses = usesIn(all);
  const versionsOf = ({ element, line }: Use): (Element | undefined)[] =>
    childOf(element, 'version') ? holdersOf(line, childOf(element, 'version')) : [];
  const own = uses.filter((use) => use.name === name);
  const holders = new Set(own.flatMap(versionsOf));
  if (holders.size === 0) return pin(update, workspace, built, own);

  const result: Updated = { bumps: [], notes: [] };
  const values = new Map<Element, string>();
  for (const holder of holders) {
    const written = holder?.text.trim() ?? '';
    const from = written.replace(/^\[(.*)\]$/, '$1');
    if (!holder || !MAVEN.isValid(from))
      throw new Unfixable(`The version of ${name} is a range, or a property that the repository does not set.`);
    if (isVulnerable(MAVEN, from, inFlavourOf(from, advisories)))
      values.set(holder, written.replace(from, bump(update, from, result)));
  }
  if (values.size === 0) throw new AlreadyFixed(`${file} asks for no vulnerable version of ${name}.`);
  const sharers = new Set(
    uses
      .filter((use) => use.name !== name && versionsOf(use).some((holder) => holder && values.has(holder)))
      .map((use) => use.name),
  );
  if (sharers.size > 0)
    result.notes.push(
      `The property that sets the version of ${name} also sets that of ${[...sharers].slice(0, 10).join(', ')}. Check that the new version exists for them.`,
    );
  for (const pom of all) {
    const edited = withValues(pom, values);
    if (edited !== pom.text) workspace.write(pom.path, edited);
  }
  return result;
};
