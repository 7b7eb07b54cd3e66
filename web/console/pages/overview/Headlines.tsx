import { actions, refusing, useTraffic } from "../../charts/TrafficPanel";
import { t, word } from "../../language";
import { count, money, percent, rate, sum } from "../../language/numbers";
import { Figure, Figures } from "../../parts/Figure";
import { link } from "../../shell/location";
import type { Summary } from "./Overview";

const recentSeconds = 5;

export function Headlines({ summary }: { summary: Summary }) {
  const { spend, nodes, alerts } = summary;
  const traffic = useTraffic("2m").data;
  const rateOf = (kinds: typeof actions | typeof refusing) =>
    sum(kinds, (kind) => sum(traffic?.actions[kind]?.slice(-recentSeconds) ?? [], Number)) / recentSeconds;
  const [all, refused] = [rateOf(actions), rateOf(refusing)];
  return (
    <Figures>
      <Figure
        title={t("Requests")}
        value={traffic ? rate(all) : "–"}
        note={t("Period: {period}", { period: summary.period ? word(summary.period) : t("none") })}
        href={link("routes")}
      />
      <Figure
        title={t("Refused")}
        value={traffic ? rate(refused) : "–"}
        note={t("{share} of requests", { share: percent(refused / (all || 1)) })}
        href={link("routes", { tab: "refusals" })}
      />
      <Figure
        title={t("Bans")}
        value={count(summary.bans)}
        note={t("Botnets: {count}", { count: count(summary.botnets) })}
        href={link("clients", { tab: "bans" })}
      />
      <Figure
        title={t("Spend today")}
        value={money(spend.total.cost, spend.currency)}
        note={t("Calls: {count}", { count: count(spend.total.requests) })}
        href={link("spend")}
      />
      <Figure
        title={t("Open alerts")}
        value={count(alerts.total)}
        note={t("Anomalies to confirm: {count}", { count: count(summary.anomalies) })}
        href={link("alerts", { state: "open" })}
        alarming={alerts.total > 0}
      />
      <Figure
        title={t("Healthy nodes")}
        value={`${nodes.healthy} / ${nodes.total}`}
        note={t("Policy version {version}", { version: summary.policy_version })}
        href={link("nodes")}
        alarming={nodes.healthy < Math.max(nodes.total, 1)}
      />
    </Figures>
  );
}
