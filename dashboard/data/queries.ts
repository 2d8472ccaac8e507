import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect } from 'react';
import { toast } from '../ui/toasts.js';
import { api, ApiError, type Params } from './client.js';

export const SESSION_KEY = ['session'];
const POLL_MS = 1000;

/** Any 401 may mean that the session has ended. Asking for it again tells. */
function checkSession(error: Error): void {
  if (error instanceof ApiError && error.status === 401) void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkSession }),
  mutationCache: new MutationCache({
    onError: checkSession,
    // Nearly every change shows in some count, so all that is on screen is read again.
    onSuccess: () => void queryClient.invalidateQueries(),
  }),
  defaultOptions: {
    queries: {
      staleTime: 2000,
      // A browser without the internet calls itself offline, though it reaches a server on its own network.
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && error instanceof ApiError && [0, 502, 503].includes(error.status),
    },
    mutations: { networkMode: 'always' },
  },
});

export interface ApiQueryOptions<T> {
  enabled?: boolean;
  /** Keeps the last answer on screen while the next one loads. */
  keep?: boolean;
  /** Reads again every second while this holds. */
  pollWhile?: (data: T) => boolean;
  everyMs?: number;
  /** Never an answer from an earlier visit, which a form would take as its starting values. */
  fresh?: boolean;
}

export function apiQuery<T>(path: string, params?: Params, options: ApiQueryOptions<T> = {}): UseQueryOptions<T> {
  const { enabled, keep, pollWhile, everyMs, fresh } = options;
  return {
    queryKey: [path, params],
    queryFn: ({ signal }) => api.get<T>(path, params, signal),
    enabled,
    ...(fresh && { gcTime: 0 }),
    placeholderData: keep ? keepPreviousData : undefined,
    refetchInterval: ({ state: { data } }) => (data !== undefined && pollWhile?.(data) ? POLL_MS : (everyMs ?? false)),
  };
}

export function useApiQuery<T>(path: string, params?: Params, options?: ApiQueryOptions<T>): UseQueryResult<T> {
  return useQuery(apiQuery(path, params, options));
}

/** Reads everything again when work that was under way has ended, since it may have changed anything. */
export function useRefreshAfter(isUnderWay: boolean): void {
  useEffect(() => (isUnderWay ? () => void queryClient.invalidateQueries() : undefined), [isUnderWay]);
}

/** Follows work that outlasts its request, also after the user has left the page. Returns its last state. */
export async function followWhile<T>(
  first: T,
  isUnderWay: (state: T) => boolean,
  pathOf: (state: T) => string,
): Promise<T> {
  let state = first;
  while (isUnderWay(state)) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    state = await api.get<T>(pathOf(state));
  }
  return state;
}

/** A change that has no form to show its error in. */
export function useAction<Input = void>(
  act: (input: Input) => Promise<unknown>,
  done?: string,
): UseMutationResult<unknown, Error, Input> {
  return useMutation({
    mutationFn: act,
    onSuccess: () => done && toast(done),
    onError: (error) => toast(error.message, 'error'),
  });
}
