import { Anchor } from "@mantine/core";
import { api } from "../../api/client";
import { hasStatus } from "../../api/problem";
import { useGet } from "../../api/queries";
import type { Reply } from "../../api/types";
import { t, word } from "../../language";
import { count, percent } from "../../language/numbers";
import { dateAndMinute } from "../../language/times";
import { Action } from "../../parts/Action";
import { Meter } from "../../parts/cells";
import { Panel } from "../../parts/Panel";
import { type Column, Rows } from "../../parts/Rows";
import { Empty, Loaded } from "../../parts/states";
import { link } from "../../shell/location";
import { Diff } from "../policy/Diff";
import { useSource } from "../policy/source";

type Result = Reply<"/trial">;
type Arm = Result["arms"][number];
type Measure = [title: string, of: (arm: Arm) => number];

function Comparison({ arms }: { arms: Arm[] }) {
  const measures: Measure[] = [
    [t("Requests"), (arm) => arm.requests],
    [t("Refused"), (arm) => arm.refused],
    [t("Would be refused"), (arm) => arm.would_refuse],
    [t("Clients limited"), (arm) => arm.clients_limited],
    [t("False positives"), (arm) => arm.false_positives],
    [t("Missed"), (arm) => arm.missed],
    [t("Conversions"), (arm) => arm.conversions],
  ];
  const columnOf = (arm: Arm, index: number): Column<Measure> => [
    `${word(arm.arm)} · ${percent(arm.share)}`,
    ([, of]) => {
      const scaled = (one: Arm) => of(one) / (one.share || 1);
      return (
        <Meter share={scaled(arm) / Math.max(...arms.map(scaled))} hue={index ? "grape" : "blue"}>
          {`${count(scaled(arm))} (${count(of(arm))})`}
        </Meter>
      );
    },
  ];
  return <Rows rows={measures} empty={null} columns={[[t("Measure"), ([title]) => title], ...arms.map(columnOf)]} />;
}

function Running({ trial }: { trial: Result }) {
  return (
    <>
      <Panel
        title={t("Started by {name} at {time}", { name: trial.by, time: dateAndMinute(trial.started) })}
        about={t("Each count is scaled to all clients, so that the arms compare. The count itself is in brackets.")}
        actions={
          <>
            <Action
              call="DELETE /trial"
              label={t("Drop")}
              about={t("Every client goes back to the policy in force.")}
              danger
              submit={() => api.DELETE("/trial")}
            />
            <Action
              call="POST /trial/promote"
              label={t("Promote")}
              look="main"
              about={t("The candidate becomes the policy for every client.")}
              submit={() => api.POST("/trial/promote")}
            />
          </>
        }
      >
        <Comparison arms={trial.arms} />
      </Panel>
      <Panel title={t("The candidate, against version {version}", { version: trial.base_version })}>
        <Loaded query={useSource(trial.base_version)}>
          {({ text }) => <Diff before={text} after={trial.policy} />}
        </Loaded>
      </Panel>
    </>
  );
}

export function Trial() {
  const trial = useGet("/trial", undefined, { every: 5000 });
  if (!hasStatus(trial.error, 404)) return <Loaded query={trial}>{(result) => <Running trial={result} />}</Loaded>;
  return (
    <Panel>
      <Empty>
        {t("No trial is running.")}{" "}
        <Anchor href={link("policy")} inherit>
          {t("Edit the policy, and try the change on a share of the clients.")}
        </Anchor>
      </Empty>
    </Panel>
  );
}
