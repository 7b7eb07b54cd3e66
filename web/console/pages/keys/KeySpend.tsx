import { useGet } from "../../api/queries";
import { currency } from "../../api/session";
import type { Reply } from "../../api/types";
import type { Series } from "../../charts/plot";
import { TimeChart } from "../../charts/TimeChart";
import { t } from "../../language";
import { money, sum } from "../../language/numbers";
import { addDays, dateOf, now, startOf } from "../../language/times";
import { Columns, Panel } from "../../parts/Panel";
import { Empty, Loaded } from "../../parts/states";
import { ModelSpend } from "./Spend";

type Row = Reply<"/usage">["rows"][number];

const days = 30;
const hues = ["blue", "teal", "grape", "orange", "cyan"];

function DailySpend({ dates, rows, models }: { dates: string[]; rows: Row[]; models: Row[] }) {
  const seriesOf = (label: string, hue: string, chosen: Row[]): Series => {
    const own = rows.filter((row) => chosen.some(({ model }) => model === row.model));
    return {
      label,
      hue,
      as: "bars",
      values: dates.map((date) => sum(own, (row) => (row.day === date ? row.cost : 0))),
    };
  };
  const series = models
    .slice(0, hues.length)
    .map((row, i) => seriesOf(row.model || t("none"), hues[i] ?? "gray", [row]));
  if (models.length > hues.length) series.push(seriesOf(t("Others"), "gray", models.slice(hues.length)));
  return (
    <TimeChart
      label={t("Spend by day")}
      height={190}
      times={dates.map((date) => Date.parse(startOf(date)))}
      series={series}
      format={(value) => money(value, currency())}
    />
  );
}

export function KeySpend({ id }: { id: string }) {
  const dates = Array.from({ length: days }, (_, i) => addDays(dateOf(now()), i + 1 - days));
  const daily = useGet("/usage", { query: { key: id, from: dates[0], by: ["day", "model"] } });
  const byModel = useGet("/usage", { query: { key: id, from: dates[0], by: ["model"] } });
  const models = [...(byModel.data?.rows ?? [])].sort((a, b) => b.cost - a.cost);
  return (
    <Columns>
      <Panel title={t("Spend by day")} about={t("The last 30 days")}>
        <Loaded query={daily}>
          {({ rows }) =>
            rows.length > 0 ? (
              <DailySpend dates={dates} rows={rows} models={models} />
            ) : (
              <Empty>{t("Nothing was spent.")}</Empty>
            )
          }
        </Loaded>
      </Panel>
      <Panel title={t("Spend by model")} about={t("The last 30 days")}>
        <Loaded query={byModel}>{() => <ModelSpend models={models} />}</Loaded>
      </Panel>
    </Columns>
  );
}
