import { applyPatch, structuredPatch } from "diff";
import { stored } from "../../shell/stored";
import type { Source } from "./source";

/** Changes that have not been applied, and the version that they were made to. */
export interface Draft {
  base: Source;
  text: string;
}

const key = "tideweir.draft";

// Kept with the tab, so that neither a reload nor an ended session loses the work.
export const draft = stored<Draft | undefined>(
  JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined,
  (next) => {
    sessionStorage.removeItem(key);
    try {
      if (next) sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // Too large to keep. It lasts until a reload.
    }
  },
);

export function edit(base: Source, text: string) {
  draft.set(text === base.text ? undefined : { base, text });
}

/** The same changes made to a newer version, or false if its own are on or beside the same lines. */
export function carriedOver({ base, text }: Draft, newer: Source): string | false {
  return applyPatch(newer.text, structuredPatch("", "", base.text, text, "", "", { context: 1 }));
}
