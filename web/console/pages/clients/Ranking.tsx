import { Anchor, Group } from "@mantine/core";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { rate } from "../../language/numbers";
import { ClientLink, Meter, RouteLink, Tag, Time } from "../../parts/cells";
import { SwitchFilter } from "../../parts/filters";
import { hueOf } from "../../parts/hues";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import type { Column } from "../../parts/Rows";
import { link, useChoice, useFilters } from "../../shell/location";

export type Client = Item<"/clients">;

export function Rung({ rung, shadow }: { rung: string; shadow: boolean }) {
  return (
    <Group gap={4} wrap="nowrap">
      <Tag value={rung} />
      {shadow && <Tag value="shadow" />}
    </Group>
  );
}

export const clientColumns = (): Column<Client>[] => [
  [
    t("Client"),
    ({ client, device }) => (
      <>
        <ClientLink client={client} /> {device && <small className="quiet">{t("device {device}", { device })}</small>}
      </>
    ),
  ],
  [
    t("Score"),
    ({ score, rung }) => (
      <Meter share={score / 100} hue={hueOf(rung)}>
        {String(score)}
      </Meter>
    ),
  ],
  [t("Rung"), (client) => <Rung rung={client.rung} shadow={client.shadow} />],
  [t("Requests"), (client) => rate(client.profile.rates[0] ?? 0), "number"],
];

export function Ranking() {
  const { botnet } = useFilters();
  const order = useChoice("order", ["score", "rate"]);
  return (
    <Panel
      title={botnet ? t("Members of {botnet}", { botnet }) : t("Seen in the last half hour")}
      about={
        botnet && (
          <Anchor href={link("clients")} inherit>
            {t("See all")}
          </Anchor>
        )
      }
      actions={
        <SwitchFilter
          name="order"
          label={t("Order")}
          choices={[
            ["score", t("By risk score")],
            ["rate", t("By rate")],
          ]}
        />
      }
    >
      <PagedRows
        path="/clients"
        params={{ query: { order, botnet } }}
        deepest={10_000}
        every={5000}
        empty={t("No clients in the last half hour.")}
        columns={[
          ...clientColumns(),
          [t("Route"), (client) => <RouteLink route={client.route} />],
          [t("Reason"), (client) => client.reason && <bdi className="excerpt">{client.reason}</bdi>, "prose"],
          [t("Last seen"), (client) => <Time at={client.last} relative />],
        ]}
      />
    </Panel>
  );
}
