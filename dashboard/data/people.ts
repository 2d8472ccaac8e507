import { useRead } from './queries.js';
import type { Page, User } from './types.js';

/** The organisation's people who can sign in, for choosing one. */
export function usePeople(): User[] {
  return useRead<Page<User>>('/users', { limit: 500 }).data?.items.filter(({ disabled }) => !disabled) ?? [];
}
