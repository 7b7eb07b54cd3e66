import type { Reply } from "../../api/types";
import { HeatMap } from "../../charts/HeatMap";
import { t } from "../../language";
import { count, rate } from "../../language/numbers";
import { addDays, dateOf, nameDate, now, wallClock } from "../../language/times";
import { SwitchFilter } from "../../parts/filters";
import { Panel } from "../../parts/Panel";
import { Empty } from "../../parts/states";
import { useChoice } from "../../shell/location";

type Tides = Reply<"/routes/{id}/tides">;

const slotsOfDay = (minutes: number) =>
  Array.from({ length: (24 * 60) / minutes }, (_, i) => new Date(i * minutes * 60_000).toISOString().slice(11, 16));

const titleOf = (date: string) => nameDate(date, { weekday: "short", month: "short", day: "numeric" });

function learned(tides: Tides, figure: "baseline" | "total_limit" | "client_limit") {
  const rows = tides.week
    .toSorted((a, b) => a.date.localeCompare(b.date))
    .map((day) => ({
      title: titleOf(day.date),
      values: day[figure].map((value) => value || undefined),
    }));
  return { rows, columns: slotsOfDay(30), format: rate };
}

function seen(tides: Tides, figure: "admitted" | "refused") {
  const byHour = new Map(tides.seen.map((hour) => [wallClock(hour.hour).slice(0, 13), hour[figure]]));
  const columns = slotsOfDay(60);
  const rows = Array.from({ length: 7 }, (_, i) => addDays(dateOf(now()), i - 6)).map((date) => ({
    title: titleOf(date),
    values: columns.map((time) => byHour.get(`${date}T${time.slice(0, 2)}`)),
  }));
  return { rows, columns, format: count };
}

export function Week({ tides }: { tides: Tides }) {
  const figure = useChoice("figure", ["baseline", "total_limit", "client_limit", "admitted", "refused"]);
  const past = figure === "admitted" || figure === "refused";
  const map = past ? seen(tides, figure) : learned(tides, figure);
  const most = Math.max(...map.rows.flatMap(({ values }) => values.map((value) => value ?? 0)));
  return (
    <Panel
      title={t("The week")}
      about={
        past ? t("Requests in each hour of the last 7 days") : t("Each half-hour of the coming 7 days, without promos")
      }
      actions={
        <SwitchFilter
          name="figure"
          label={t("Measure")}
          choices={[
            ["baseline", t("Baseline")],
            ["total_limit", t("Threshold")],
            ["client_limit", t("Limit per client")],
            ["admitted", t("Admitted")],
            ["refused", t("Refused")],
          ]}
        />
      }
    >
      {most > 0 ? (
        <HeatMap label={t("The week")} most={most} {...map} />
      ) : (
        <Empty>
          {past ? t("Nobody in this time.") : t("Nothing is learned yet. That takes a day of traffic, or old logs.")}
        </Empty>
      )}
    </Panel>
  );
}
