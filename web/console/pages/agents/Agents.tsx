import { useGet } from "../../api/queries";
import type { Item } from "../../api/types";
import type { Series } from "../../charts/plot";
import { TimeChart } from "../../charts/TimeChart";
import { t, word } from "../../language";
import { count, decimal, rate, seconds } from "../../language/numbers";
import { Meter, NameLink, Time } from "../../parts/cells";
import { Figure, Figures } from "../../parts/Figure";
import { nameChoices } from "../../parts/fields";
import { SelectFilter } from "../../parts/filters";
import { hueOf } from "../../parts/hues";
import { Page } from "../../parts/Page";
import { PagedRows } from "../../parts/PagedRows";
import { Columns, Panel } from "../../parts/Panel";
import { Empty, Loaded } from "../../parts/states";
import { link, useFilters } from "../../shell/location";

const bands = { low: "< 0.3", medium: "0.3 – 0.7", high: "> 0.7" };

function History({ route }: { route: string }) {
  return (
    <Loaded query={useGet("/agents/routes/{id}/history", { path: { id: route } }, { every: 5000 })}>
      {(history) => {
        // The hour starts where the traffic does, but five minutes are always shown.
        const first = history.items.findIndex(({ low, medium, high }) => low + medium + high > 0);
        const items = history.items.slice(Math.max(Math.min(first, history.items.length - 30), 0));
        const times = items.map(({ time }) => Date.parse(time));
        const byBand = (["low", "medium", "high"] as const).map((band): Series => {
          return { label: bands[band], hue: hueOf(band), as: "area", values: items.map((point) => point[band]) };
        });
        const queue: Series[] = [
          { label: t("Waiting"), hue: "cyan", as: "area", values: items.map((point) => point.waiting) },
          { label: t("At the upstream"), hue: "grape", as: "line", values: items.map((point) => point.running) },
        ];
        return (
          <Columns>
            <Panel
              title={t("Rate by score band")}
              about={t("The higher the score, the more a request looks like an agent's")}
            >
              <TimeChart label={t("Rate by score band")} height={190} times={times} series={byBand} format={rate} />
            </Panel>
            <Panel title={t("Queue depth")} about={t("The most in each 10 seconds")}>
              <TimeChart label={t("Queue depth")} height={190} times={times} series={queue} format={count} />
            </Panel>
          </Columns>
        );
      }}
    </Loaded>
  );
}

function Callers({ route }: { route: string }) {
  return (
    <Panel title={t("Callers")} about={t("Open one for its heat map and report")}>
      <PagedRows
        path="/agents/callers"
        params={{ query: { route } }}
        empty={t("Nobody in this time.")}
        columns={[
          [t("Caller"), ({ caller, name }) => <NameLink href={link("caller", { caller })}>{name || caller}</NameLink>],
          [
            t("Mean score"),
            ({ score }) => (
              <Meter share={score} hue="grape">
                {decimal(score)}
              </Meter>
            ),
          ],
          [t("Strongest sign"), ({ strongest }) => strongest && word(strongest)],
          [t("Requests"), (caller) => count(caller.requests), "number"],
          [t("Queued"), (caller) => count(caller.queued), "number"],
          [t("Mean wait"), (caller) => (caller.queued ? seconds(caller.waited) : null), "number"],
          [t("Refused"), (caller) => count(caller.refused), "number"],
          [t("Last seen"), (caller) => <Time at={caller.last} relative />],
        ]}
      />
    </Panel>
  );
}

function AgentRoute({ state }: { state: Item<"/agents/routes"> }) {
  const { rates } = state;
  return (
    <>
      <Figures>
        <Figure
          title={t("Requests")}
          value={rate(rates.low + rates.medium + rates.high)}
          note={`${state.route} · ${word(state.mode)}`}
        />
        <Figure
          title={t("Queued")}
          value={rate(rates.queued)}
          note={t("Refused: {rate}", { rate: rate(rates.refused) })}
        />
        <Figure title={t("Waiting")} value={count(state.waiting)} />
        <Figure
          title={t("Running from the queue")}
          value={`${state.queued_running} / ${state.concurrency}`}
          note={word(state.learned ? "learned" : "fixed")}
        />
      </Figures>
      <History route={state.route} />
      <Callers route={state.route} />
    </>
  );
}

export function Agents() {
  const routes = useGet("/agents/routes", { query: { limit: 1000 } }, { every: 2000 });
  const all = routes.data?.items ?? [];
  const { route } = useFilters();
  const chosen = all.find((state) => state.route === route) ?? all[0];
  return (
    <Page
      title={t("Agents")}
      about={t("Agents are recognised from their requests, and paced instead of refused.")}
      actions={
        all.length > 1 && (
          <SelectFilter name="route" label={t("Route")} choices={nameChoices(all.map((state) => state.route))} />
        )
      }
    >
      <Loaded query={routes}>
        {() =>
          chosen ? (
            <AgentRoute state={chosen} />
          ) : (
            <Panel>
              <Empty>{t("No route has the agent guard. Turn it on for one in the policy.")}</Empty>
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}
