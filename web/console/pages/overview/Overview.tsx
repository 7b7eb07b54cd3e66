import { Anchor } from "@mantine/core";
import { useGet } from "../../api/queries";
import type { Reply } from "../../api/types";
import { TrafficPanel } from "../../charts/TrafficPanel";
import { t } from "../../language";
import { dateAndMinute } from "../../language/times";
import { Name, NameLink, Tag, Time } from "../../parts/cells";
import { Page } from "../../parts/Page";
import { Columns, Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import { Loaded } from "../../parts/states";
import { link } from "../../shell/location";
import { clientColumns } from "../clients/Ranking";
import { spenderColumns } from "../keys/Spend";
import { Headlines } from "./Headlines";
import { PostureBanner } from "./PostureBanner";
import { Setup } from "./Setup";

export type Summary = Reply<"/overview">;

function SeeAll({ page }: { page: string }) {
  return (
    <Anchor href={link(page)} size="xs">
      {t("See all")}
    </Anchor>
  );
}

function TopClients() {
  const clients = useGet("/clients", { query: { limit: 5 } }, { every: 3000 });
  return (
    <Panel title={t("Top clients")} about={t("By risk score")} actions={<SeeAll page="clients" />}>
      <Loaded query={clients}>
        {({ items }) => <Rows rows={items} columns={clientColumns()} empty={t("No clients in the last half hour.")} />}
      </Loaded>
    </Panel>
  );
}

function Live({ summary }: { summary: Summary }) {
  return (
    <>
      <PostureBanner summary={summary} />
      <Headlines summary={summary} />
      <TrafficPanel />
      <Columns>
        <TopClients />
        <Panel title={t("Top keys")} about={t("By spend today")} actions={<SeeAll page="spend" />}>
          <Rows
            rows={summary.spend.keys.items}
            columns={spenderColumns(summary.spend)}
            empty={t("Nothing was spent.")}
          />
        </Panel>
        <Panel title={t("Open alerts")} actions={<SeeAll page="alerts" />}>
          <Rows
            rows={summary.alerts.items}
            empty={t("No alert is open.")}
            columns={[
              [t("Kind"), (alert) => <Tag value={alert.kind} />],
              [t("Message"), (alert) => <bdi className="excerpt">{alert.message}</bdi>, "prose"],
              [t("Raised"), (alert) => <Time at={alert.raised} relative />],
            ]}
          />
        </Panel>
        <Panel title={t("Running promos")} actions={<SeeAll page="promos" />}>
          <Rows
            rows={summary.promos}
            empty={t("No promo is running.")}
            columns={[
              [t("Promo"), (run) => <NameLink href={link("promos")}>{run.id}</NameLink>],
              [t("Multiplier"), (run) => `× ${run.multiplier}`, "number"],
              [t("Routes"), (run) => <Name>{run.routes?.join(", ") || t("All")}</Name>],
              [t("Until"), (run) => dateAndMinute(run.end)],
            ]}
          />
        </Panel>
      </Columns>
    </>
  );
}

export function Overview() {
  return (
    <Page title={t("Overview")}>
      <Loaded query={useGet("/overview", undefined, { every: 1000 })}>
        {(summary) => (summary.setup.request ? <Live summary={summary} /> : <Setup done={summary.setup} />)}
      </Loaded>
    </Page>
  );
}
