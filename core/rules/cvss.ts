import calculator from 'ae-cvss-calculator';
import { Refusal } from './refusal.js';
import type { Severity } from './vocabulary.js';

const BASE_METRICS = { AV: 'NALP', AC: 'LH', PR: 'NLH', UI: 'NR', S: 'UC', C: 'HLN', I: 'HLN', A: 'HLN' };
const OTHER_METRICS = /^(E|RL|RC|CR|IR|AR|M(AV|AC|PR|UI|S|C|I|A))$/;

/** Bounded: there are 2,592 base vectors. */
const scores = new Map<string, number>();

function invalid(cause: string): Refusal {
  return new Refusal('invalid', `cvss_vector: ${cause}`);
}

function baseVectorOf(vector: string): string {
  const parts = vector.trim().toUpperCase().split('/');
  if (parts[0]?.startsWith('CVSS:') && !/^CVSS:3\.[01]$/.test(parts.shift() ?? '')) {
    throw invalid('only CVSS 3.0 and 3.1 are scored; give the score as `cvss`');
  }
  const metrics = new Map<string, string>();
  for (const part of parts) {
    const [, name = '', value = ''] = /^([A-Z]{1,3}):([A-Z])$/.exec(part) ?? [];
    if (!(name in BASE_METRICS) && !OTHER_METRICS.test(name)) throw invalid('holds a part that is no CVSS 3.1 metric');
    if (metrics.has(name)) throw invalid(`${name} appears twice`);
    metrics.set(name, value);
  }
  const base = Object.entries(BASE_METRICS).map(([name, allowed]) => {
    const value = metrics.get(name);
    if (!value || !allowed.includes(value)) throw invalid(`${name} must be one of ${allowed.split('').join(', ')}`);
    return `${name}:${value}`;
  });
  return `CVSS:3.1/${base.join('/')}`;
}

/** The CVSS 3.1 base score. Temporal and environmental metrics are allowed and ignored. */
export function cvssScore(vector: string): number {
  const known = scores.get(vector);
  if (known !== undefined) return known;
  const base = baseVectorOf(vector);
  const score = scores.get(base) ?? new calculator.Cvss3P1(base).calculateScores().base ?? 0;
  scores.set(base, score);
  return score;
}

export function cvssBand(score: number): Severity {
  if (score >= 9) return 'critical';
  if (score >= 7) return 'high';
  if (score >= 4) return 'medium';
  return score > 0 ? 'low' : 'info';
}
