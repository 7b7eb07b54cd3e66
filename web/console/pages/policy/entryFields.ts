import { t, word } from "../../language";
import { type Field, listOf, wordChoices } from "../../parts/fields";

/** A field of a route or a plan. Its name is its path, such as limit.rate. */
export interface EntryField extends Field {
  list?: boolean;
  /** For a box: what it means when the policy leaves it out. */
  usual?: boolean;
}

export function textOf(field: EntryField, value: unknown): string {
  return field.kind === "check" ? String(value ?? field.usual ?? false) : [value ?? []].flat().join(", ");
}

/** What goes into the policy. Nothing means that the field is left out. */
export function fromText(field: EntryField, text: string): unknown {
  if (field.kind === "check") return (text === "true") === (field.usual ?? false) ? undefined : text === "true";
  if (text.trim() === "") return undefined;
  if (field.list) return listOf(text);
  return field.kind === "number" ? Number(text) : text.trim();
}

const width = "half";

export const routeFields = (): EntryField[] => [
  { name: "name", label: t("Name"), required: true, width },
  { name: "prefix", label: t("Path prefix"), example: "/", width },
  { name: "hosts", label: t("Hosts"), example: t("All"), list: true, width },
  { name: "methods", label: t("Methods"), example: t("All"), list: true, width },
  { name: "mode", label: t("Mode"), choices: [["", t("Default")], ...wordChoices(["enforce", "shadow"])], width },
  {
    name: "guards",
    label: t("Guards"),
    hint: t("llm, agent or both. The flood guard is always on"),
    list: true,
    width,
  },
  { name: "sensitive", label: t("Sensitive"), hint: t("Raised only by a promo that names it"), kind: "check", width },
  { name: "exempt", label: t("Exempt"), hint: t("No limit and no automatic ban"), kind: "check", width },
  { name: "challenge", label: t("Challenge browsers"), kind: "check", usual: true, width },
  {
    name: "limit.rate",
    heading: t("Limit per client"),
    label: t("Rate"),
    hint: t("Such as 20/s or 10/m; the starting point"),
    width,
  },
  { name: "limit.burst", label: t("Burst"), kind: "number", width },
  { name: "limit.floor", label: t("Floor"), width },
  { name: "limit.ceiling", label: t("Ceiling"), width },
  { name: "limit.total", label: t("Usual total of all clients"), width },
  { name: "limit.fixed", label: t("Fixed"), hint: t("Never learned or scaled"), kind: "check", width },
];

function perWindow(quota: string, heading: string): EntryField[] {
  return ["second", "minute", "hour", "day", "month"].map((window, i) => ({
    name: `${quota}.${window}`,
    label: word(window),
    heading: i === 0 ? heading : undefined,
    kind: "number",
    width: "fifth",
  }));
}

export const planFields = (): EntryField[] => [
  { name: "name", label: t("Name"), required: true, width },
  { name: "concurrency", label: t("Concurrency"), kind: "number", width },
  { name: "allowed_models", label: t("Models"), example: t("All"), list: true, width },
  { name: "output_weight", label: t("Weight of an output token"), example: "1", kind: "number", width },
  ...perWindow("requests", t("Requests")),
  ...perWindow("tokens", t("Tokens")),
  ...perWindow("budget", t("Budget")),
];
