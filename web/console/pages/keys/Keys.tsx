import { useGet } from "../../api/queries";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { brief } from "../../language/numbers";
import { now } from "../../language/times";
import { KeyLink, Name, Tag, Time } from "../../parts/cells";
import { SearchFilter } from "../../parts/filters";
import { Page, PageTabs } from "../../parts/Page";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { useFilters } from "../../shell/location";
import { AnomalyActions, CreateKey } from "./actions";
import { Curbs } from "./profiles";

export function stateOf(key: Item<"/keys">): string {
  if (key.revoked) return "revoked";
  if (key.expires && Date.parse(key.expires) <= now()) return "expired";
  return key.anomaly?.state === "pending" && Date.parse(key.anomaly.until) > now() ? "pending" : "working";
}

function KeyList() {
  const { q } = useFilters();
  return (
    <Panel title={t("All keys")} actions={<SearchFilter label={t("Name or id")} />}>
      <PagedRows
        path="/keys"
        params={{ query: { q } }}
        empty={q ? t("Nothing matches.") : t("There are no keys yet.")}
        columns={[
          [t("Name"), (key) => <KeyLink id={key.id} name={key.name} />],
          ["ID", (key) => <code>{key.id}</code>],
          [t("State"), (key) => <Tag value={stateOf(key)} />],
          [t("Plan"), (key) => key.plan],
          [t("Group"), (key) => key.group],
          [t("Scope"), (key) => key.scope && <Name>{key.scope}</Name>],
          [t("Created"), (key) => <Time at={key.created} />],
          [t("Expires"), (key) => key.expires && <Time at={key.expires} relative />],
        ]}
      />
    </Panel>
  );
}

function Anomalies() {
  return (
    <Panel title={t("Anomalies")} about={t("Keys whose use has jumped, and that wait for your word")}>
      <PagedRows
        path="/anomalies"
        identify={(key) => key.id}
        empty={t("No anomaly waits for confirmation.")}
        columns={[
          [t("Key"), (key) => <KeyLink id={key.id} name={key.name} />],
          [t("Raised"), ({ anomaly }) => anomaly && <Time at={anomaly.raised} relative />],
          [t("Tokens in that hour"), ({ anomaly }) => anomaly && brief(anomaly.tokens), "number"],
          [t("In a usual hour"), ({ anomaly }) => anomaly && brief(anomaly.median), "number"],
          [t("Held to"), ({ anomaly }) => anomaly?.reduced_to && brief(anomaly.reduced_to), "number"],
          [t("Until"), ({ anomaly }) => anomaly && <Time at={anomaly.until} />],
          [t("Actions"), (key) => <AnomalyActions of={key} look="row" />, "actions"],
        ]}
      />
    </Panel>
  );
}

export function Keys() {
  const waiting = useGet("/anomalies", { query: { limit: 1 } }).data?.total;
  return (
    <Page title={t("Keys")} actions={<CreateKey />}>
      <PageTabs
        tabs={{
          keys: [t("Keys"), <KeyList key="keys" />],
          anomalies: [t("Anomalies") + (waiting ? ` (${waiting})` : ""), <Anomalies key="anomalies" />],
          curbs: [t("Curbs"), <Curbs key="curbs" />],
        }}
      />
    </Page>
  );
}
