import type { Reply } from "../../api/types";
import { t } from "../../language";
import { count } from "../../language/numbers";
import { RouteLink, Time } from "../../parts/cells";
import { WholeRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Rung } from "./Ranking";

type Decision = Reply<"/decisions">["decisions"][number];

/** A reference holds whole seconds, so it may name a moment just before its run. */
export function covers({ first, last, requests }: Decision, at: string): boolean {
  return requests > 0 && Date.parse(first) - 1000 <= Date.parse(at) && Date.parse(at) <= Date.parse(last) + 1000;
}

export function Timeline({ decisions, markedAt }: { decisions: Decision[]; markedAt?: string }) {
  return (
    <Panel title={t("Timeline")} about={t("Refusals and changes of the last 30 days")}>
      <WholeRows
        rows={decisions}
        pageFilter="timeline-page"
        limit={15}
        marked={(decision) => markedAt !== undefined && covers(decision, markedAt)}
        empty={t("Nothing was decided about it.")}
        columns={[
          [t("Start"), (decision) => <Time at={decision.first} />],
          [t("End"), (decision) => (decision.last === decision.first ? null : <Time at={decision.last} />)],
          [t("Action"), (decision) => <Rung rung={decision.action} shadow={decision.shadow} />],
          [t("Route"), (decision) => decision.route && <RouteLink route={decision.route} />],
          [t("Requests"), (decision) => (decision.requests ? count(decision.requests) : null), "number"],
          [
            t("Reason"),
            ({ reason, device }) => (
              <>
                <bdi>{reason}</bdi> {device && <small className="quiet">{t("device {device}", { device })}</small>}
              </>
            ),
            "prose",
          ],
        ]}
      />
    </Panel>
  );
}
