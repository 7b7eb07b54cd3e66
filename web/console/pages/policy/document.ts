// Forms change the policy's text, not a copy of its values, so comments and every other field stay.

import { diffArrays } from "diff";
import { type Document, isCollection, isMap, isScalar, isSeq, parse, parseDocument } from "yaml";
import { t } from "../../language";

export type Path = (string | number)[];

/** The policy's values, with anchors resolved; nothing while the text is not YAML. */
export function valuesOf(text: string): unknown {
  try {
    return parse(text, { logLevel: "error" }) ?? {};
  } catch {
    return undefined;
  }
}

export const valueAt = (values: unknown, path: Path): unknown =>
  path.reduce((inner, step) => (inner as Record<string, unknown> | undefined)?.[step], values);

const isBlank = (line: string) => line.trim() === "";

/** The printer has its own idea of spacing. Lines that differ only in that are put back as the admin wrote them. */
function asWritten(before: string, printed: string): string {
  const [oldLines, newLines] = [before.trimEnd().split("\n"), printed.trimEnd().split("\n")];
  const squeezed = (lines: string[]) => lines.map((line) => line.replace(/\s/g, ""));
  const lines: string[] = [];
  for (const { added, removed, count } of diffArrays(squeezed(oldLines), squeezed(newLines))) {
    const fromOld = added ? [] : oldLines.splice(0, count);
    const fromNew = removed ? [] : newLines.splice(0, count);
    // It also adds and drops blank lines, which no form asks for.
    if (added) lines.push(...fromNew.filter((line) => !isBlank(line)));
    else lines.push(...(removed ? fromOld.filter(isBlank) : fromOld));
  }
  return `${lines.join("\n")}\n`;
}

const indents = [{ indent: 2 }, { indent: 2, indentSeq: false }, { indent: 4 }];

/** Returns the text with a change made to it. */
export function rewritten(text: string, change: (policy: Document) => void): string {
  const policy: Document = parseDocument(text);
  if (!isMap(policy.contents)) policy.contents = policy.createNode({});
  if (isMap(policy.contents) && policy.contents.items.length === 0) policy.contents.flow = false;
  change(policy);
  const meaning = JSON.stringify(policy.toJS());
  const printings = indents.map((indent) => policy.toString({ lineWidth: 0, flowCollectionPadding: false, ...indent }));
  // Old and new lines fit together only if they are indented alike, which shows in what they mean.
  const candidates = [...printings.map((printed) => asWritten(text, printed)), ...printings];
  return candidates.find((candidate) => JSON.stringify(valuesOf(candidate)) === meaning) ?? policy.toString();
}

function refuseAliases(policy: Document, path: Path) {
  for (let depth = 1; depth < path.length; depth++) {
    const node = policy.getIn(path.slice(0, depth), true);
    if (node === undefined || isCollection(node)) continue;
    if (!isScalar(node)) throw new Error(t("This entry uses a YAML alias. Change it in the YAML tab."));
    // A field with no value, as in "limit:".
    policy.setIn(path.slice(0, depth), policy.createNode({}));
  }
}

/** Sets a field, or removes it along with any map that this leaves empty. */
export function put(policy: Document, path: Path, value: unknown) {
  refuseAliases(policy, path);
  if (value !== undefined) {
    const old = policy.getIn(path, true);
    const node = Array.isArray(value) ? policy.createNode(value, { flow: true }) : value;
    if (isSeq(old) && isSeq(node)) {
      old.items = node.items.map((item) => old.items.find((kept) => String(kept) === String(item)) ?? item);
    } else {
      policy.setIn(path, node);
    }
    return;
  }
  if (!policy.hasIn(path)) return;
  policy.deleteIn(path);
  const parent = policy.getIn(path.slice(0, -1), true);
  if (path.length > 1 && isMap(parent) && parent.items.length === 0) put(policy, path.slice(0, -1), undefined);
}

/** The entries of a top-level list, to reorder or add to. */
export function entriesOf(policy: Document, list: string): unknown[] {
  const node = policy.get(list, true);
  if (!isSeq(node)) {
    policy.set(list, policy.createNode([]));
    return entriesOf(policy, list);
  }
  if (node.items.length === 0) node.flow = false;
  return node.items;
}
