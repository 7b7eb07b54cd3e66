import { t } from "../../language";
import { count } from "../../language/numbers";
import { hour, now } from "../../language/times";
import { ClientLink, RouteLink, Tag } from "../../parts/cells";
import { nameChoices } from "../../parts/fields";
import { SelectFilter, SwitchFilter } from "../../parts/filters";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { useChoice, useFilters } from "../../shell/location";
import { useRouteNames } from "./names";

export function Refusals({ shadow }: { shadow: boolean }) {
  const { route } = useFilters();
  const hours = Number(useChoice("hours", ["24", "168", "720"]));
  // The daemon counts by the hour, and a time that stands still keeps this one query.
  const since = new Date((Math.floor(now() / hour) - hours) * hour).toISOString();
  return (
    <Panel
      title={shadow ? t("Who would have been refused") : t("Who was refused")}
      about={shadow && t("Shadow mode recorded these decisions and let the requests through.")}
      actions={
        <>
          <SelectFilter
            name="route"
            label={t("Route")}
            choices={[["", t("All routes")], ...nameChoices(useRouteNames())]}
          />
          <SwitchFilter
            name="hours"
            label={t("Time span")}
            choices={[
              ["24", t("24 h")],
              ["168", t("7 days")],
              ["720", t("30 days")],
            ]}
          />
        </>
      }
    >
      <PagedRows
        path="/refusals"
        params={{ query: { shadow, route, since } }}
        empty={t("Nobody in this time.")}
        columns={[
          [t("Client"), (row) => <ClientLink client={row.client} />],
          [t("Route"), (row) => <RouteLink route={row.route} />],
          [t("Action"), (row) => <Tag value={row.action} />],
          [t("Requests"), (row) => count(row.requests), "number"],
        ]}
      />
    </Panel>
  );
}
