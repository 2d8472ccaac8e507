export type RefusalKind =
  'invalid' | 'unauthenticated' | 'forbidden' | 'not_found' | 'conflict' | 'gone' | 'too_large' | 'rate_limited';

/** A failure that the caller caused and may be told about. Any other error is ours, and its message stays inside. */
export class Refusal extends Error {
  constructor(
    readonly kind: RefusalKind,
    message: string,
    readonly retryAfterSeconds?: number,
    /** Further members of the problem that the caller gets. */
    readonly extra?: object,
  ) {
    super(message);
    this.name = 'Refusal';
  }
}

export function found<T>(value: T | null | undefined, what: string): T {
  if (value == null) throw new Refusal('not_found', `${what} was not found.`);
  return value;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
