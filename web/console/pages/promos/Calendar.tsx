import { Button } from "@mantine/core";
import { useGet } from "../../api/queries";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { addDays, addMonths, dateAndMinute, dateOf, minuteOf, nameDate, now, startOf } from "../../language/times";
import { openDialog } from "../../parts/Dialog";
import { Panel } from "../../parts/Panel";
import { Stepper } from "../../parts/Stepper";
import { Loaded } from "../../parts/states";
import { setFilters, useFilters } from "../../shell/location";
import { LimitChanges } from "../routes/limits";

type Run = Item<"/promo-runs">;

const mostRunsInDay = 3;

/** Whole weeks from Monday. */
function datesAround(month: string): string[] {
  const first = `${month}-01`;
  const monday = addDays(first, -((new Date(first).getUTCDay() + 6) % 7));
  const dates = Array.from({ length: 42 }, (_, i) => addDays(monday, i));
  return dates.filter((_, i) => (dates[i - (i % 7)] ?? "") < addMonths(month, 1));
}

function RunLimits({ run }: { run: Run }) {
  return (
    <Loaded query={useGet("/thresholds", { query: { at: run.start } })}>
      {({ routes }) => (
        <LimitChanges changes={routes.map((limit) => ({ route: limit.name, before: limit, after: limit }))} />
      )}
    </Loaded>
  );
}

function RunButton({ run, date }: { run: Run; date: string }) {
  const title = `${run.id} · ${dateAndMinute(run.start)} – ${dateAndMinute(run.end)}`;
  const state = Date.parse(run.end) < now() ? "over" : Date.parse(run.start) <= now() ? "running" : "upcoming";
  return (
    <button
      type="button"
      title={title}
      data-state={state}
      onClick={() => openDialog({ title, wide: true, content: <RunLimits run={run} /> })}
    >
      <span>{dateOf(run.start) === date ? minuteOf(run.start) : "…"}</span> <bdi>{run.id}</bdi> <b>×{run.multiplier}</b>
    </button>
  );
}

export function Calendar() {
  const today = dateOf(now());
  const month = /^\d{4}-(0[1-9]|1[0-2])$/.exec(useFilters().month ?? "")?.[0] ?? today.slice(0, 7);
  const dates = datesAround(month);
  const [first = today] = dates;
  const runs = useGet(
    "/promo-runs",
    { query: { from: startOf(first), to: startOf(addDays(first, dates.length)), limit: 1000 } },
    { keep: true },
  );
  return (
    <Panel
      title={nameDate(`${month}-01`, { year: "numeric", month: "long" })}
      actions={
        <Stepper onStep={(by) => setFilters({ month: addMonths(month, by) })}>
          <Button variant="default" size="xs" onClick={() => setFilters({ month: undefined })}>
            {t("Today")}
          </Button>
        </Stepper>
      }
    >
      <Loaded query={runs}>
        {({ items, total }) => {
          const spans = items.map((run) => ({ run, from: dateOf(run.start), to: dateOf(Date.parse(run.end) - 1) }));
          return (
            <>
              <div className="calendar">
                {dates.slice(0, 7).map((date) => (
                  <p key={date}>{nameDate(date, { weekday: "short" })}</p>
                ))}
                {dates.map((date) => {
                  const due = spans.filter(({ from, to }) => from <= date && date <= to);
                  return (
                    <div
                      key={date}
                      data-outside={!date.startsWith(month) || undefined}
                      aria-current={date === today ? "date" : undefined}
                    >
                      <time dateTime={date}>{Number(date.slice(8))}</time>
                      {due.slice(0, mostRunsInDay).map(({ run }) => (
                        <RunButton key={run.id + run.start} run={run} date={date} />
                      ))}
                      {due.length > mostRunsInDay && <small>+{due.length - mostRunsInDay}</small>}
                    </div>
                  );
                })}
              </div>
              {total > items.length && (
                <small className="quiet">{t("Only the first {count} runs are shown.", { count: items.length })}</small>
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
