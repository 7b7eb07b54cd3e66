import { api, bodyOf, byID, fileAt, raw } from "../../api/client";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { count } from "../../language/numbers";
import { Action } from "../../parts/Action";
import { ClientLink, Name, Tag, Time } from "../../parts/cells";
import { Download } from "../../parts/Download";
import { type Field, optional } from "../../parts/fields";
import { SearchFilter, SwitchFilter } from "../../parts/filters";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import type { Column } from "../../parts/Rows";
import { useFilters } from "../../shell/location";

type Kind = "ban" | "allow";
type Verdict = Item<"/bans">;

const termFields = (): Field<"duration" | "reason">[] => [
  { name: "duration", label: t("Duration"), hint: t("Such as 10m, 2h or 7d. Left empty, it never expires") },
  { name: "reason", label: t("Reason") },
];

export function AddVerdict({ kind, target }: { kind: Kind; target?: string }) {
  return (
    <Action
      call={`POST /${kind}s`}
      label={kind === "ban" ? t("Ban") : t("Allow")}
      look={kind === "ban" ? "main" : "plain"}
      danger={kind === "ban"}
      about={kind === "allow" && t("An allow entry overrides every ban and limit, but no key check or quota.")}
      fields={[
        { name: "target", label: t("Address or range"), example: "203.0.113.0/24", required: true },
        ...termFields(),
      ]}
      initial={{ target, duration: kind === "ban" ? "1h" : "" }}
      submit={({ target, duration, reason }) =>
        api.POST(`/${kind}s`, {
          body: { target: target.trim(), duration: optional(duration), reason: optional(reason) },
        })
      }
    />
  );
}

function Remove({ verdict: { kind, id, target } }: { verdict: Verdict }) {
  if (kind !== "ban" && kind !== "allow") return null;
  return (
    <Action
      call={`DELETE /${kind}s/{id}`}
      label={kind === "ban" ? t("Unban") : t("Remove")}
      title={target}
      look="row"
      about={
        kind === "ban"
          ? t("The ban is lifted, and the client's score is cleared.")
          : t("Limits and bans apply to it again.")
      }
      submit={() => api.DELETE(`/${kind}s/{id}`, byID(id))}
    />
  );
}

function Import({ kind }: { kind: Kind }) {
  return (
    <Action
      call={`POST /${kind}-imports`}
      label={t("Import")}
      fields={[
        {
          name: "file",
          label: t("File"),
          kind: "file",
          hint: t("One address or range on each line, or an exported CSV file"),
          required: true,
        },
        ...termFields(),
      ]}
      submit={({ duration, reason }, form) => {
        const query = { duration: optional(duration), reason: optional(reason) };
        return bodyOf(api.POST(`/${kind}-imports`, { params: { query }, ...raw(form.get("file"), "text/plain") }));
      }}
      outcome={({ added, covered, expired }) =>
        t("Added: {added}. Already listed: {covered}. Expired: {expired}.", {
          added: count(added),
          covered: count(covered),
          expired: count(expired),
        })
      }
    />
  );
}

export const verdictColumns = (): Column<Verdict>[] => [
  [
    t("Address or range"),
    ({ target, device }) => (
      <>
        <ClientLink client={target} /> {device && <small className="quiet">{t("device {device}", { device })}</small>}
      </>
    ),
  ],
  [t("Reason"), (verdict) => <bdi>{verdict.reason}</bdi>, "prose"],
  [t("By"), (verdict) => (verdict.automatic ? <Tag value="automatic" /> : <Name>{verdict.by}</Name>)],
  [t("Created"), (verdict) => <Time at={verdict.created} />],
  [t("Expires"), (verdict) => (verdict.expires ? <Time at={verdict.expires} relative /> : t("Never"))],
  [t("Actions"), (verdict) => <Remove verdict={verdict} />, "actions"],
];

export function Verdicts({ kind }: { kind: Kind }) {
  const { q, automatic } = useFilters();
  const choices: [string, string][] = [
    ["", t("All")],
    ["true", t("Automatic")],
  ];
  return (
    <Panel
      title={kind === "ban" ? t("Bans") : t("Allow list")}
      actions={
        <>
          <SearchFilter label={t("Address or range")} />
          {kind === "ban" && <SwitchFilter name="automatic" label={t("By")} choices={choices} />}
          <Import kind={kind} />
          <Download href={fileAt(`/${kind}s.csv`)} name={`${kind}s.csv`}>
            CSV
          </Download>
        </>
      }
    >
      <PagedRows
        path={`/${kind}s`}
        params={{ query: { q, automatic: automatic === "true" || undefined } }}
        identify={(verdict) => verdict.id}
        empty={q ? t("Nothing matches.") : t("The list is empty.")}
        columns={verdictColumns()}
      />
    </Panel>
  );
}

export function Crawlers() {
  const { q } = useFilters();
  return (
    <Panel
      title={t("Crawlers")}
      about={t("Verified search crawlers are never banned automatically.")}
      actions={<SearchFilter label={t("Address or range")} />}
    >
      <PagedRows
        path="/crawlers"
        params={{ query: { q } }}
        empty={t("The list is empty.")}
        columns={verdictColumns()}
      />
    </Panel>
  );
}
