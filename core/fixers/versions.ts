import * as pep440 from '@renovatebot/pep440';
import semver from 'semver';
import { Unfixable } from './obstacle.js';

/** How one ecosystem orders its versions. */
interface Scheme {
  isValid: (version: string) => boolean;
  compare: (a: string, b: string) => number;
}

export const SEMVER: Scheme = {
  isValid: (version) => semver.valid(version) !== null,
  compare: (a, b) => semver.compare(a, b),
};

export const PEP_440: Scheme = {
  isValid: (version) => /^[\w.!+-]{1,100}$/.test(version) && pep440.valid(version) !== null,
  compare: (a, b) => pep440.compare(a, b),
};

const QUALIFIERS = [
  /^(alpha|a)$/,
  /^(beta|b)$/,
  /^(milestone|m)$/,
  /^(rc|cr)$/,
  /^snapshot$/,
  /^(ga|final|release|)$/,
  /^sp$/,
];

/** Numbers rank above qualifiers, and unknown qualifiers above the known. A missing part is 0 or the plain release. */
function compareMavenParts(a: string, b: string): number {
  const [aIsNumber, bIsNumber] = [/^\d/.test(a), /^\d/.test(b)];
  if ((aIsNumber || a === '') && (bIsNumber || b === '')) return Number(a) - Number(b);
  if (aIsNumber || bIsNumber) return aIsNumber ? 1 : -1;
  const rank = (part: string): number => QUALIFIERS.findIndex((name) => name.test(part)) + 1 || QUALIFIERS.length + 1;
  return rank(a) - rank(b) || (rank(a) > QUALIFIERS.length ? a.localeCompare(b, 'en') : 0);
}

function mavenParts(version: string): string[] {
  // Zeros before a qualifier say nothing: 1.0-rc1 is 1-rc1.
  return (
    version
      .toLowerCase()
      .replace(/(\.0+)+(?=[.-]?[a-z])/, '')
      .match(/\d+|[a-z]+/g) ?? []
  );
}

export const MAVEN: Scheme = {
  isValid: (version) => /^\d[\w.+-]{0,100}$/.test(version),
  compare(a, b) {
    const [left, right] = [mavenParts(a), mavenParts(b)];
    for (let index = 0; index < Math.max(left.length, right.length); index += 1) {
      const order = compareMavenParts(left[index] ?? '', right[index] ?? '');
      if (order !== 0) return order;
    }
    return 0;
  },
};

/** What a report says of the versions that one advisory affects. */
export interface Affected {
  /** The version that the scanner saw. */
  installed?: string;
  /** One for each release line that has a fix. */
  fixes: string[];
  /** In npm's notation. Where there is one, it decides. */
  range?: string;
}

export function numbersOf(version: string): number[] {
  return (/\d+(\.\d+)*/.exec(version)?.[0] ?? '0').split('.').map(Number);
}

/** Below 1.0, SemVer lets a new minor version break its users. */
export function isMajorBump(from: string, to: string): boolean {
  const [[major, minor], [newMajor, newMinor]] = [numbersOf(from), numbersOf(to)];
  return major !== newMajor || (major === 0 && minor !== newMinor);
}

/** With fixes 1.2.6 and 1.3.2, the first mends 1.2.9 and not 1.3.0: a fix holds up to where the next one's line begins. */
function isFixedIn(scheme: Scheme, version: string, { installed, fixes, range }: Affected): boolean {
  if (range) return !semver.satisfies(version, range, { includePrerelease: true });
  if (installed && scheme.isValid(installed) && scheme.compare(version, installed) === 0) return false;
  const sorted = fixes.filter(scheme.isValid).sort(scheme.compare);
  const index = sorted.findLastIndex((fix) => scheme.compare(fix, version) <= 0);
  const [fix, next] = [sorted[index], sorted[index + 1]];
  if (fix === undefined || next === undefined) return fix !== undefined;
  const [own, ofFix, ofNext] = [numbersOf(version), numbersOf(fix), numbersOf(next)];
  const differsAt = ofFix.findIndex((number, place) => number !== ofNext[place]);
  return ofFix
    .slice(0, differsAt < 0 ? undefined : differsAt + 1)
    .every((number, place) => number === (own[place] ?? 0));
}

export function isVulnerable(scheme: Scheme, version: string, advisories: Affected[]): boolean {
  return advisories.some((advisory) => !isFixedIn(scheme, version, advisory));
}

/** The lowest of the candidates above `from` that none of the advisories affects. By default they are the named fixes. */
export function lowestFix(
  scheme: Scheme,
  from: string | undefined,
  advisories: Affected[],
  candidates = advisories.flatMap(({ fixes }) => fixes),
): string {
  const target = candidates
    .filter((version) => scheme.isValid(version) && (from === undefined || scheme.compare(version, from) > 0))
    .sort(scheme.compare)
    .find((version) => !isVulnerable(scheme, version, advisories));
  if (!target)
    throw new Unfixable(
      `No known version${from ? ` above ${from}` : ''} fixes ${advisories.length > 1 ? 'all these advisories' : 'this advisory'}.`,
    );
  return target;
}

/** The highest version that the scanner saw. */
export function installedVersion(scheme: Scheme, advisories: Affected[]): string | undefined {
  return advisories
    .flatMap(({ installed }) => installed ?? [])
    .filter(scheme.isValid)
    .sort(scheme.compare)
    .at(-1);
}
