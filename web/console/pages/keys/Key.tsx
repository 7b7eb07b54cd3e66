import { Alert, Group } from "@mantine/core";
import { useGet } from "../../api/queries";
import type { Reply } from "../../api/types";
import { t } from "../../language";
import { brief } from "../../language/numbers";
import { Name, Tag, Time } from "../../parts/cells";
import { Page } from "../../parts/Page";
import { Columns, Facts, Panel } from "../../parts/Panel";
import { Loaded } from "../../parts/states";
import { link, useFilters } from "../../shell/location";
import { Timeline } from "../clients/Timeline";
import { AnomalyActions, KeyActions } from "./actions";
import { Accuracy, Calls } from "./calls";
import { KeySpend } from "./KeySpend";
import { stateOf } from "./Keys";
import { Profiles } from "./profiles";
import { Quotas } from "./Quotas";

export type Standing = Reply<"/keys/{id}">;

function Anomaly({ of: key }: { of: Standing }) {
  if (!key.anomaly || stateOf(key) !== "pending") return null;
  const { tokens, median, reduced_to: held } = key.anomaly;
  return (
    <Alert color="orange">
      <Group justify="space-between">
        <span>
          {t("It used {tokens} tokens in an hour, where {median} is usual.", {
            tokens: brief(tokens),
            median: brief(median),
          })}{" "}
          {held && t("It is held to {tokens} an hour.", { tokens: brief(held) })}
        </span>
        <Group gap="xs">
          <AnomalyActions of={key} look="plain" />
        </Group>
      </Group>
    </Alert>
  );
}

function Details({ of: key }: { of: Standing }) {
  const decisions = useGet("/decisions", { query: { q: key.id } });
  return (
    <>
      <Anomaly of={key} />
      <Panel>
        <Facts
          facts={[
            [t("State"), <Tag key="state" value={stateOf(key)} />],
            [t("Plan"), key.plan],
            [t("Group"), key.group],
            [t("Scope"), key.scope && <Name>{key.scope}</Name>],
            [t("Calls in flight"), String(key.running)],
            [t("Created"), <Time key="created" at={key.created} />],
            [t("Expires"), key.expires && <Time at={key.expires} />],
            [t("Overrides"), key.overrides && <code>{JSON.stringify(key.overrides)}</code>],
          ]}
        />
      </Panel>
      <Quotas of={key} />
      <KeySpend id={key.id} />
      <Columns>
        <Accuracy id={key.id} />
        <Profiles id={key.id} />
      </Columns>
      <Calls id={key.id} />
      <Loaded query={decisions}>{(why) => <Timeline decisions={why.decisions} />}</Loaded>
    </>
  );
}

export function Key() {
  const { id = "" } = useFilters();
  const key = useGet("/keys/{id}", { path: { id } }, { every: 3000 });
  return (
    <Page
      title={key.data?.name ?? id}
      about={<code>{id}</code>}
      parent={{ title: t("Keys"), href: link("keys") }}
      actions={key.data && !key.data.revoked && <KeyActions of={key.data} />}
    >
      <Loaded query={key}>{(standing) => <Details of={standing} />}</Loaded>
    </Page>
  );
}
