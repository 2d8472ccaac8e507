import type { Product, Provider } from '../../core/rules/vocabulary.js';

export const PRODUCT_NAMES: Record<Product, string> = {
  pentest: 'Pentest',
  code: 'Code',
  container: 'Containers',
  cloud: 'Cloud',
  kspm: 'Kubernetes',
  runtime: 'Runtime',
};

export const PROVIDER_NAMES: Record<Provider, string> = {
  github: 'GitHub',
  gitlab: 'GitLab',
  gitea: 'Gitea or Forgejo',
  jira: 'Jira',
};

const IRREGULAR = new Map([
  ['wont_fix', 'Won’t fix'],
  ['pr_created', 'Pull request opened'],
]);

/** "false_positive" as "False positive". */
export function words(name: string): string {
  const spaced = name.toLowerCase().replace(/[_.-]+/g, ' ');
  return IRREGULAR.get(name) ?? spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function number(value: number): string {
  return value.toLocaleString('en-US');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1000) return counted(bytes, 'byte');
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The calendar day in UTC, so many days from now, as a date field takes it. */
export function dayFromNow(days: number): string {
  return new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
}

/** An invisible character could make code read as something it is not. */
export function revealed(code: string): string {
  return code
    .replace(/\r(?=\n|$)/g, '')
    .replace(/[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu, (hidden) => {
      return `‹U+${(hidden.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}›`;
    });
}
