import type { Reply } from "../../api/types";
import { TimeChart } from "../../charts/TimeChart";
import { known } from "../../charts/TrafficPanel";
import { t, word } from "../../language";
import { count, rate } from "../../language/numbers";
import { minuteOf } from "../../language/times";
import { Name } from "../../parts/cells";
import { Columns, Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import { clientLimit, Reason, totalLimit } from "./limits";

type Step = Reply<"/routes/{id}/tides">["coming"][number];

export function Coming({ steps }: { steps: Step[] }) {
  // The last step is drawn once more at its end, or it would have no length.
  const points = [...steps, ...steps.slice(-1).map((last) => ({ ...last, from: last.until }))];
  const chart = { times: points.map(({ from }) => Date.parse(from)), format: rate, height: 170 };
  const valuesOf = (figure: "client_rate" | "total_rate" | "baseline") => known(points.map((point) => point[figure]));
  return (
    <Panel title={t("The coming 24 hours")} about={t("Requests a second, with promos")}>
      <Columns>
        <TimeChart
          {...chart}
          label={t("Limit per client")}
          series={[{ label: t("Limit per client"), hue: "teal", as: "steps", values: valuesOf("client_rate") }]}
        />
        {steps.some(totalLimit) && (
          <TimeChart
            {...chart}
            label={t("Threshold")}
            series={[
              { label: t("Baseline"), hue: "blue", as: "steps", values: valuesOf("baseline") },
              { label: t("Threshold"), hue: "gray", as: "limit", values: valuesOf("total_rate") },
            ]}
          />
        )}
      </Columns>
      <div className="bounded">
        <Rows
          rows={steps}
          empty={null}
          marked={(step) => step.promos.length > 0}
          columns={[
            [t("Time"), (step) => `${minuteOf(step.from)}–${minuteOf(step.until)}`],
            [t("Period"), (step) => (step.period ? word(step.period) : null)],
            [t("Promo"), (step) => (step.promos.length ? <Name>{step.promos.join(", ")}</Name> : null)],
            [t("Limit per client"), clientLimit, "number"],
            [t("Burst"), (step) => count(Math.floor(step.client_burst)), "number"],
            [t("Threshold"), totalLimit, "number"],
            [t("Reason"), (step) => <Reason limit={step} />, "prose"],
          ]}
        />
      </div>
    </Panel>
  );
}
