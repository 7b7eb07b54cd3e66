import { Title } from "@mantine/core";
import { hasStatus } from "../../api/problem";
import { useGet } from "../../api/queries";
import type { Reply } from "../../api/types";
import { t } from "../../language";
import { dateAndTime } from "../../language/times";
import { KeyLink, Tag } from "../../parts/cells";
import { Page } from "../../parts/Page";
import { Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import { Empty, Loaded } from "../../parts/states";
import { link, useFilters } from "../../shell/location";
import { Standing } from "./Standing";
import { covers, Timeline } from "./Timeline";
import { AddVerdict, verdictColumns } from "./verdicts";

type Explanation = Reply<"/decisions">;

/** A caller is an address or a key's id, and only an address has dots or colons. */
export const isAddress = (subject: string) => /[.:]/.test(subject);

function Answer({ explanation }: { explanation: Explanation }) {
  const { subject, status, refused_at: refusedAt, decisions } = explanation;
  const refusals = decisions.filter(({ requests }) => requests > 0);
  const cause = refusedAt ? refusals.find((decision) => covers(decision, refusedAt)) : refusals[0];
  // A refusal under a ban says only that. The reason is with the ban, which may be over by now.
  const ban =
    cause?.action === "ban" &&
    decisions.find(
      ({ action, requests, first }) =>
        action === "ban" && requests === 0 && Date.parse(first) <= Date.parse(cause.last),
    );
  return (
    <section className="panel answer">
      <div>
        <Title order={2}>{t("Now")}</Title>
        <p>
          <bdi>{status}</bdi>
        </p>
        {!isAddress(subject) && <KeyLink id={subject} name={t("Open this key")} />}
      </div>
      <div>
        <Title order={2}>
          {refusedAt ? t("Refused at {time}", { time: dateAndTime(refusedAt) }) : t("Latest refusal")}
        </Title>
        <p>
          {cause && <Tag value={cause.action} />} {cause?.shadow && <Tag value="shadow" />}{" "}
          <bdi>{cause?.reason ?? t("No refusal is on record.")}</bdi>
        </p>
        {ban && (
          <p>
            <bdi>{ban.reason}</bdi>
          </p>
        )}
      </div>
    </section>
  );
}

function Explained({ explanation }: { explanation: Explanation }) {
  const { verdicts, standing, decisions } = explanation;
  return (
    <>
      <Answer explanation={explanation} />
      {verdicts.length > 0 && (
        <Panel title={t("Verdicts in force")}>
          <Rows
            rows={verdicts}
            identify={(verdict) => verdict.id}
            empty={null}
            columns={[[t("Kind"), (verdict) => <Tag value={verdict.kind} />], ...verdictColumns()]}
          />
        </Panel>
      )}
      {standing.map((client) => (
        <Standing key={client.device ?? ""} client={client} />
      ))}
      <Timeline decisions={decisions} markedAt={explanation.refused_at} />
    </>
  );
}

export function Why() {
  const { q = "" } = useFilters();
  const explanation = useGet("/decisions", { query: { q } }, { every: 5000 });
  const subject = explanation.data?.subject;
  return (
    <Page
      title={subject ?? q}
      parent={{ title: t("Clients"), href: link("clients") }}
      actions={
        subject &&
        isAddress(subject) && (
          <>
            <AddVerdict kind="allow" target={subject} />
            <AddVerdict kind="ban" target={subject} />
          </>
        )
      }
    >
      {hasStatus(explanation.error, 404) ? (
        <Panel>
          <Empty>{t("That is not an address, a reference, or the name or id of a key.")}</Empty>
        </Panel>
      ) : (
        <Loaded query={explanation}>{(data) => <Explained explanation={data} />}</Loaded>
      )}
    </Page>
  );
}
