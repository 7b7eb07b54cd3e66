import { Text } from "@mantine/core";
import { useGet } from "../api/queries";
import type { Reply } from "../api/types";
import { t, word } from "../language";
import { rate } from "../language/numbers";
import { SwitchFilter } from "../parts/filters";
import { hueOf } from "../parts/hues";
import { Panel } from "../parts/Panel";
import { Loaded } from "../parts/states";
import { useChoice } from "../shell/location";
import type { Series } from "./plot";
import { TimeChart } from "./TimeChart";

type Traffic = Reply<"/traffic">;

const spans = {
  "2m": { step: 1, points: 120 },
  "15m": { step: 1, points: 900 },
  "3h": { step: 60, points: 180 },
  "24h": { step: 60, points: 1440 },
} as const;

const passing = ["allow", "observe", "solved", "shadow", "delay", "degrade"] as const;
export const refusing = ["challenge", "captcha", "throttle", "ban"] as const;
export const actions = [...passing, ...refusing];

/** The API gives 0 for what it does not know yet. */
export const known = (values: number[]) => values.map((value) => value || null);

function seriesOf(traffic: Traffic): Series[] {
  const all: Series[] = [
    ...actions.map((action): Series => {
      return { label: word(action), hue: hueOf(action), as: "area", values: traffic.actions[action] ?? [] };
    }),
    { label: t("Baseline band"), hue: "blue", as: "band", values: known(traffic.high), floor: known(traffic.low) },
    { label: t("Threshold"), hue: "gray", as: "limit", values: known(traffic.threshold) },
  ];
  return all.filter(({ values }, index) => index === 0 || values.some(Boolean));
}

export const useTraffic = (span: keyof typeof spans, route?: string) =>
  useGet(
    "/traffic",
    { query: { route, ...spans[span] } },
    { every: spans[span].step === 1 ? 1000 : 30_000, keep: true },
  );

/** The whole site's traffic, or one route's. */
export function TrafficPanel({ route }: { route?: string }) {
  const traffic = useTraffic(useChoice("span", ["2m", "15m", "3h", "24h"]), route);
  const choices: [string, string][] = [
    ["2m", t("2 min")],
    ["15m", t("15 min")],
    ["3h", t("3 h")],
    ["24h", t("24 h")],
  ];
  return (
    <Panel
      title={t("Traffic")}
      about={t("Requests a second, by action")}
      actions={<SwitchFilter name="span" label={t("Time span")} choices={choices} />}
    >
      <Loaded query={traffic}>
        {(data) => (
          <>
            <TimeChart
              label={t("Requests a second, by action")}
              height={260}
              times={data.threshold.map((_, i) => 1000 * (data.start + i * data.step))}
              series={seriesOf(data)}
              format={rate}
            />
            {data.unlearned.length > 0 && (
              <Text size="xs" c="dimmed" ta="center">
                {t("No baseline yet for {routes}", { routes: data.unlearned.join(", ") })}
              </Text>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}
