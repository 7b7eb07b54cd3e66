// The page and its filters live in the URL, so any view can be linked to.

import { stored } from "./stored";

function read() {
  return { page: location.pathname.slice(1), filters: Object.fromEntries(new URLSearchParams(location.search)) };
}

export const place = stored(read());

addEventListener("popstate", () => place.set(read()));

// Plain links to the console's own pages are followed without loading it again.
addEventListener("click", (event) => {
  const anchor = event.target instanceof Element ? event.target.closest("a") : null;
  const href = anchor?.getAttribute("href");
  if (!href?.startsWith("/") || href.startsWith("/api/") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
});

type Filters = Record<string, string | undefined>;

export function link(page: string, filters: Filters = {}): string {
  const query = new URLSearchParams(Object.entries(filters).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `/${page}${query.size ? `?${query}` : ""}`;
}

export function go(href: string) {
  history.pushState(null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const useFilters = (): Filters => place.use().filters;

/** Changes this page's filters. Its lists go back to their first pages, unless a page is what changes. */
export function setFilters(changes: Filters) {
  const { page, filters } = place.get();
  const turning = Object.keys(changes).some(isPageNumber);
  const kept = Object.entries(filters).filter(([name]) => turning || !isPageNumber(name));
  history.replaceState(null, "", link(page, { ...Object.fromEntries(kept), ...changes }));
  place.set(read());
}

const isPageNumber = (filter: string) => filter.endsWith("page");

/** A filter with a few possible values, of which the first is the usual one. */
export function useChoice<const T extends string>(name: string, choices: readonly [T, ...T[]]): T {
  const value = useFilters()[name];
  return choices.find((choice) => choice === value) ?? choices[0];
}
