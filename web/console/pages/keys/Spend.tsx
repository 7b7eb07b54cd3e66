import { fileAt } from "../../api/client";
import { useGet } from "../../api/queries";
import { currency } from "../../api/session";
import type { Reply } from "../../api/types";
import { TimeChart } from "../../charts/TimeChart";
import { t } from "../../language";
import { brief, count, money, percent, sum } from "../../language/numbers";
import { addDays, addMonths } from "../../language/times";
import { KeyLink, Meter, Name } from "../../parts/cells";
import { Download } from "../../parts/Download";
import { Figure, Figures } from "../../parts/Figure";
import { SwitchFilter } from "../../parts/filters";
import { Page } from "../../parts/Page";
import { Pager, usePaging } from "../../parts/PagedRows";
import { Columns, Panel } from "../../parts/Panel";
import { type Column, Rows } from "../../parts/Rows";
import { Stepper } from "../../parts/Stepper";
import { Loaded } from "../../parts/states";
import { setFilters, useChoice, useFilters } from "../../shell/location";

type Spent = Reply<"/spend">;
type Sum = Spent["total"];
type Spender = Spent["keys"]["items"][number];

function sumColumns(total: number, code: string): Column<Sum & { currency?: string }>[] {
  return [
    [
      t("Share"),
      ({ cost }) => (
        <Meter share={cost / total} hue="blue">
          {percent(cost / (total || 1))}
        </Meter>
      ),
    ],
    [t("Cost"), (row) => <b>{money(row.cost, row.currency || code)}</b>, "number"],
    [t("Calls"), (row) => count(row.requests), "number"],
    [t("Tokens"), (row) => brief(row.input_tokens + row.output_tokens), "number"],
  ];
}

export const spenderColumns = (spent: Spent): Column<Spender>[] => [
  [t("Key"), (row) => <KeyLink id={row.key} name={row.key_name} />],
  ...sumColumns(spent.total.cost, spent.currency),
];

export function ModelSpend({ models }: { models: (Sum & { model?: string })[] }) {
  const columns = sumColumns(
    sum(models, ({ cost }) => cost),
    currency(),
  );
  return (
    <div className="bounded">
      <Rows
        rows={models}
        empty={t("Nothing was spent.")}
        columns={[[t("Model"), ({ model }) => (model ? <Name>{model}</Name> : null)], ...columns]}
      />
    </div>
  );
}

function Breakdown({ spent, paging }: { spent: Spent; paging: ReturnType<typeof usePaging> }) {
  const { total, series, keys } = spent;
  const amount = (value: number) => money(value, spent.currency);
  return (
    <>
      <Figures>
        <Figure title={t("Cost")} value={amount(total.cost)} />
        <Figure title={t("Calls")} value={count(total.requests)} />
        <Figure title={t("Input tokens")} value={brief(total.input_tokens)} />
        <Figure title={t("Output tokens")} value={brief(total.output_tokens)} />
      </Figures>
      <Panel title={t("Spend by key")}>
        <Rows
          rows={keys.items}
          empty={t("Nothing was spent.")}
          columns={[
            ...spenderColumns(spent),
            [
              t("Models"),
              (row) => (
                <bdi className="excerpt">
                  {row.models
                    .filter(({ model }) => model)
                    .map(({ model, cost }) => `${model} ${amount(cost)}`)
                    .join(" · ")}
                </bdi>
              ),
              "prose",
            ],
          ]}
        />
        <Pager paging={paging} total={keys.total} />
      </Panel>
      {total.requests > 0 && (
        <Columns>
          <Panel title={t("Spend over time")}>
            <TimeChart
              label={t("Spend over time")}
              height={190}
              times={series.map(({ start }) => Date.parse(start))}
              series={[{ label: t("Cost"), hue: "blue", as: "bars", values: series.map(({ cost }) => cost) }]}
              format={amount}
            />
          </Panel>
          <Panel title={t("Spend by model")}>
            <ModelSpend models={spent.models} />
          </Panel>
        </Columns>
      )}
    </>
  );
}

export function Spend() {
  const by = useChoice("by", ["day", "month"]);
  const period = useFilters()[by] ?? (by === "day" ? "today" : "month");
  const paging = usePaging("page", 10);
  const spend = useGet("/spend", { query: { period, offset: paging.offset, limit: paging.limit } }, { keep: true });
  const spent = spend.data;
  const choices: [string, string][] = [
    ["day", t("Day")],
    ["month", t("Month")],
  ];
  return (
    <Page
      title={t("Spend")}
      actions={
        <>
          {spent && (
            <Stepper onStep={(step) => setFilters({ [by]: (by === "day" ? addDays : addMonths)(spent.period, step) })}>
              <b>{spent.period}</b>
            </Stepper>
          )}
          <SwitchFilter name="by" label={t("Time span")} choices={choices} />
          {spent && (
            <Download
              href={fileAt("/usage.csv", { from: spent.from, to: spent.to, by: "key,model" })}
              name={`usage-${spent.period}.csv`}
            >
              CSV
            </Download>
          )}
        </>
      }
    >
      <Loaded query={spend}>{(data) => <Breakdown spent={data} paging={paging} />}</Loaded>
    </Page>
  );
}
