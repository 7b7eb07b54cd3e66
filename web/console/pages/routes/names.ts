import { useGet } from "../../api/queries";

/** Read from the thresholds, which every role may see. */
export function useRouteNames(): string[] {
  return useGet("/thresholds", undefined, { every: false }).data?.routes.map(({ name }) => name) ?? [];
}
