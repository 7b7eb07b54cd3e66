import { useGet } from "../../api/queries";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { KeyLink, Name, Tag, Time } from "../../parts/cells";
import { wordChoices } from "../../parts/fields";
import { SelectFilter, SwitchFilter } from "../../parts/filters";
import { Page, PageTabs } from "../../parts/Page";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Snippet } from "../../parts/Snippet";
import { useFilters } from "../../shell/location";
import { Channels } from "./Channels";

function Message({ alert }: { alert: Item<"/alerts"> }) {
  return (
    <>
      <bdi>{alert.message}</bdi>
      {alert.report && (
        <details>
          <summary>{t("Detail")}</summary>
          <Snippet>{alert.report}</Snippet>
        </details>
      )}
    </>
  );
}

function AlertList() {
  const { state, kind } = useFilters();
  const kinds = useGet("/alert-kinds", undefined, { every: false }).data?.items.filter((one) => !one.one_off) ?? [];
  return (
    <Panel
      title={t("Alerts")}
      actions={
        <>
          <SelectFilter
            name="kind"
            label={t("Kind")}
            choices={[["", t("All kinds")], ...wordChoices(kinds.map((one) => one.kind))]}
          />
          <SwitchFilter name="state" label={t("State")} choices={[["", t("All")], ...wordChoices(["open"])]} />
        </>
      }
    >
      <PagedRows
        path="/alerts"
        params={{ query: { open: state === "open" || undefined, kind } }}
        identify={(alert) => alert.id}
        empty={state || kind ? t("Nothing matches.") : t("There have been no alerts.")}
        columns={[
          [t("State"), (alert) => <Tag value={alert.open ? "open" : "resolved"} />],
          [t("Kind"), (alert) => <Tag value={alert.kind} />],
          [
            t("Subject"),
            ({ subject }) => (/^(key|ext)_\w+$/.test(subject) ? <KeyLink id={subject} /> : <Name>{subject}</Name>),
          ],
          [t("Message"), (alert) => <Message alert={alert} />, "prose"],
          [t("Raised"), (alert) => <Time at={alert.raised} />],
          [t("End"), (alert) => (alert.open ? null : <Time at={alert.ends} />)],
        ]}
      />
    </Panel>
  );
}

export function Alerts() {
  return (
    <Page title={t("Alerts")}>
      <PageTabs
        tabs={{
          alerts: [t("Alerts"), <AlertList key="alerts" />],
          channels: [t("Channels"), <Channels key="channels" />],
        }}
      />
    </Page>
  );
}
