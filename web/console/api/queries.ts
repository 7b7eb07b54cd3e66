import { keepPreviousData, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { api } from "./client";
import type { GetPath, Params, Reply } from "./types";

export const queries = new QueryClient({
  defaultOptions: {
    // "always": the daemon may well be reachable from a machine that the browser takes to be offline.
    queries: { retry: false, refetchInterval: 10_000, networkMode: "always" },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

interface Reading {
  /** Milliseconds between refreshes. */
  every?: number | false;
  enabled?: boolean;
  /** Go on showing the last reply while the one for new parameters is on its way. */
  keep?: boolean;
}

// The library cannot infer a reply from a path that is itself generic.
const get = api.GET as unknown as (path: string, init: object) => Promise<{ data: unknown }>;

export function useGet<Path extends GetPath>(path: Path, params?: Params<Path>, reading: Reading = {}) {
  return useQuery<Reply<Path>>({
    queryKey: [path, params],
    queryFn: async ({ signal }) => (await get(path, { params, signal })).data as Reply<Path>,
    enabled: reading.enabled,
    placeholderData: reading.keep ? keepPreviousData : undefined,
    refetchInterval: reading.every ?? 10_000,
  });
}

/** Makes a change, then reads again whatever is on the page. */
export function useChange<Input = void, Output = unknown>(change: (input: Input) => Promise<Output>) {
  return useMutation({ mutationFn: change, onSettled: () => void queries.invalidateQueries() });
}
