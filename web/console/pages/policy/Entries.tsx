import { ActionIcon } from "@mantine/core";
import { ArrowDown, ArrowUp } from "lucide-react";
import { useMemo } from "react";
import type { Document } from "yaml";
import { api, bodyOf } from "../../api/client";
import { Problem } from "../../api/problem";
import { may } from "../../api/roles";
import { t, word } from "../../language";
import { brief } from "../../language/numbers";
import { Action } from "../../parts/Action";
import { Name } from "../../parts/cells";
import type { Values } from "../../parts/fields";
import { WholeRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import type { Column } from "../../parts/Rows";
import { Empty } from "../../parts/states";
import { entriesOf, put, rewritten, valueAt, valuesOf } from "./document";
import { type Draft, edit } from "./draft";
import { type EntryField, fromText, planFields, routeFields, textOf } from "./entryFields";
import { yamlBody } from "./source";

type List = "routes" | "plans";

interface Entry {
  index: number;
  name: string;
  at: (field: string) => unknown;
}

const plain = (value: unknown) => (value == null ? null : <Name>{[value].flat().join(", ")}</Name>);

const routeColumns = (): Column<Entry>[] => [
  [t("Path prefix"), ({ at }) => plain(at("prefix"))],
  [t("Methods"), ({ at }) => plain(at("methods"))],
  [t("Guards"), ({ at }) => plain(at("guards"))],
  [t("Rate"), ({ at }) => (at("exempt") ? word("exempt") : plain(at("limit.rate"))), "number"],
  [t("Burst"), ({ at }) => plain(at("limit.burst")), "number"],
  [t("Mode"), ({ at }) => (at("mode") ? word(String(at("mode"))) : null)],
];

function quota(windows: unknown) {
  const limits = Object.entries(windows ?? {}).map(([window, limit]) => `${brief(Number(limit))} / ${word(window)}`);
  return limits.join(", ") || null;
}

const planColumns = (): Column<Entry>[] => [
  [t("Requests"), ({ at }) => quota(at("requests"))],
  [t("Tokens"), ({ at }) => quota(at("tokens"))],
  [t("Budget"), ({ at }) => quota(at("budget"))],
  [t("Concurrency"), ({ at }) => plain(at("concurrency")), "number"],
];

/** The daemon's complaints about one entry, addressed to the form's fields. */
async function refuseProblems(text: string, list: List, index: number) {
  const { problems } = await bodyOf(api.POST("/policy/check", yamlBody(text)));
  const own = `${list}[${index}]`;
  const errors = problems
    .filter(({ field }) => field?.startsWith(own))
    .map(({ field, message }) => ({ location: field?.slice(own.length + 1).replace(/\[\d+\]$/, ""), message }));
  if (errors.length > 0) throw new Problem(422, { detail: t("The policy has problems"), errors });
}

/** A new route goes before the first one that would take all its requests. */
function placeFor(typed: Values, list: List, entries: Entry[]): number {
  const takesAll = ({ at }: Entry) =>
    !at("hosts") && !at("methods") && (typed.prefix || "/").startsWith(String(at("prefix") ?? "/"));
  return (list === "routes" ? entries.find(takesAll)?.index : undefined) ?? entries.length;
}

export function Entries({ list, draft }: { list: List; draft: Draft }) {
  const values = useMemo(() => valuesOf(draft.text), [draft.text]);
  const listed = valueAt(values, [list]) ?? [];
  if (values === undefined || !Array.isArray(listed))
    return <Empty>{t("The text is not valid YAML. Mend it in the YAML tab.")}</Empty>;

  const entries = listed.map(
    (entry, index): Entry => ({ index, name: String(entry?.name), at: (field) => valueAt(entry, field.split(".")) }),
  );
  const fields: EntryField[] = list === "routes" ? routeFields() : planFields();
  const change = (how: (policy: Document) => void) => edit(draft.base, rewritten(draft.text, how));

  function formFor(entry?: Entry) {
    const initial = Object.fromEntries(fields.map((field) => [field.name, textOf(field, entry?.at(field.name))]));
    async function submit(typed: Values) {
      const index = entry?.index ?? placeFor(typed, list, entries);
      const text = rewritten(draft.text, (policy) => {
        if (!entry) entriesOf(policy, list).splice(index, 0, policy.createNode({}));
        for (const field of fields.filter(({ name }) => typed[name] !== initial[name])) {
          put(policy, [list, index, ...field.name.split(".")], fromText(field, typed[field.name] ?? ""));
        }
      });
      await refuseProblems(text, list, index);
      edit(draft.base, text);
    }
    return { call: "PUT /policy", verb: t("Keep in the draft"), wide: true, fields, initial, submit } as const;
  }

  function mover({ index }: Entry, by: -1 | 1) {
    const move = (policy: Document) => {
      const routes = entriesOf(policy, list);
      routes.splice(index + by, 0, ...routes.splice(index, 1));
    };
    return (
      <ActionIcon
        variant="transparent"
        size="sm"
        aria-label={by < 0 ? t("Move up") : t("Move down")}
        disabled={!entries[index + by]}
        onClick={() => change(move)}
      >
        {by < 0 ? <ArrowUp size={14} /> : <ArrowDown size={14} />}
      </ActionIcon>
    );
  }

  return (
    <Panel
      title={list === "routes" ? t("Routes") : t("Plans")}
      about={
        list === "routes"
          ? t("The first route that matches a request wins.")
          : t("A limit that is left out is no limit.")
      }
      actions={<Action label={list === "routes" ? t("Add a route") : t("Add a plan")} {...formFor()} />}
    >
      <WholeRows
        rows={entries}
        identify={({ name, index }) =>
          entries.find((entry) => entry.name === name)?.index === index ? `name ${name}` : index
        }
        empty={t("The list is empty.")}
        columns={[
          [t("Name"), ({ name }) => <Name>{name}</Name>],
          ...(list === "routes" ? routeColumns() : planColumns()),
          [
            t("Actions"),
            (entry) => (
              <>
                {list === "routes" && may("PUT /policy") && (
                  <>
                    {mover(entry, -1)}
                    {mover(entry, 1)}
                  </>
                )}
                <Action label={t("Edit")} title={entry.name} look="row" {...formFor(entry)} />
                <Action
                  call="PUT /policy"
                  label={t("Remove")}
                  title={entry.name}
                  look="row"
                  about={t("It leaves the draft. Nothing changes until you apply that.")}
                  danger
                  submit={async () => change((policy) => entriesOf(policy, list).splice(entry.index, 1))}
                />
              </>
            ),
            "actions",
          ],
        ]}
      />
    </Panel>
  );
}
