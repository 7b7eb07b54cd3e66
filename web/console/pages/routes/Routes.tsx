import { Group } from "@mantine/core";
import type { Item } from "../../api/types";
import { t, word } from "../../language";
import { rate } from "../../language/numbers";
import { Name, RouteLink, Tag } from "../../parts/cells";
import { Page, PageTabs } from "../../parts/Page";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { clientLimit, totalLimit } from "./limits";
import { Refusals } from "./Refusals";
import { Trial } from "./Trial";

function Traits({ route }: { route: Item<"/routes"> }) {
  const traits = (["exempt", "sensitive", "fixed", "learned"] as const).filter((trait) => route[trait]);
  const guards = route.guards.filter((guard) => guard !== "flood");
  return (
    <Group gap={4} wrap="nowrap">
      {[...(route.mode === "shadow" ? ["shadow"] : []), ...traits, ...guards].map((trait) => (
        <Tag key={trait} value={trait} />
      ))}
    </Group>
  );
}

function RouteList() {
  return (
    <Panel about={t("The first route that matches a request wins.")} title={t("Limits now")}>
      <PagedRows
        path="/routes"
        every={3000}
        empty={t("There are no routes.")}
        columns={[
          [t("Route"), (route) => <RouteLink route={route.name} />],
          [t("Matches"), (route) => <Name>{route.match}</Name>],
          [t("Traits"), (route) => <Traits route={route} />],
          [t("Posture"), (route) => <Tag value={route.posture} />],
          [t("Period"), (route) => (route.period ? word(route.period) : null)],
          [t("Requests"), (route) => rate(route.rate), "number"],
          [t("Refused"), (route) => (route.refused_rate ? rate(route.refused_rate) : null), "number"],
          [t("Limit per client"), clientLimit, "number"],
          [t("Threshold"), totalLimit, "number"],
        ]}
      />
    </Panel>
  );
}

export function Routes() {
  return (
    <Page title={t("Routes and tides")}>
      <PageTabs
        tabs={{
          routes: [t("Routes"), <RouteList key="routes" />],
          refusals: [t("Refusals"), <Refusals key="refusals" shadow={false} />],
          shadow: [t("Shadow results"), <Refusals key="shadow" shadow />],
          trial: [t("A/B trial"), <Trial key="trial" />],
        }}
      />
    </Page>
  );
}
