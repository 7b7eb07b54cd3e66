import { Text } from "@mantine/core";
import { api, byID } from "../../api/client";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { count, percent } from "../../language/numbers";
import { now } from "../../language/times";
import { Action } from "../../parts/Action";
import { Meter, Name, Tag, Time } from "../../parts/cells";
import { Page } from "../../parts/Page";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Bundle } from "./Bundle";

type Node = Item<"/nodes">;

/** The fullest, and the others on request. */
function Dicts({ node }: { node: Node }) {
  const [fullest, ...others] = node.dicts
    .toSorted((a, b) => b.used / b.capacity - a.used / a.capacity)
    .map(({ name, used, capacity }) => {
      const use = t("{share} of {size} MB", { share: percent(used / capacity), size: count(capacity / 2 ** 20) });
      return <Meter key={name} share={used / capacity}>{`${name.replace("tideweir_", "")} · ${use}`}</Meter>;
    });
  return (
    <>
      {fullest}
      {others.length > 0 && (
        <details>
          <summary className="quiet">{t("Others")}</summary>
          {others}
        </details>
      )}
    </>
  );
}

function Errors({ node }: { node: Node }) {
  return (
    <>
      <Text span inherit c={node.errors ? "red" : undefined}>
        {count(node.errors)}
      </Text>
      <small className="excerpt">{node.last_error}</small>
    </>
  );
}

export function Nodes() {
  return (
    <Page title={t("Nodes")} about={t("Each Nginx that has reported in the last day")}>
      <Panel>
        <PagedRows
          path="/nodes"
          every={3000}
          identify={(node) => node.id}
          empty={t("No node has reported yet.")}
          columns={[
            [
              t("Node"),
              (node) => (
                <>
                  <Name>{node.host}</Name>
                  <div className="quiet">
                    <code>{node.id}</code>
                  </div>
                </>
              ),
            ],
            [t("Health"), (node) => <Tag value={node.health} />],
            [
              t("Version"),
              (node) => (
                <>
                  {node.version} {node.outdated && <Tag value="outdated" />}
                  <div className="quiet">Nginx {node.nginx}</div>
                </>
              ),
            ],
            [t("Policy"), (node) => node.policy, "number"],
            [t("Snapshot loaded"), (node) => <Time at={now() - node.snapshot_age * 1000} relative />],
            [t("Last seen"), (node) => <Time at={node.seen * 1000} relative />],
            [t("Shared memory"), (node) => <Dicts node={node} />],
            [t("Errors"), (node) => <Errors node={node} />, "prose"],
            [
              t("Actions"),
              (node) =>
                node.health === "silent" && (
                  <Action
                    call="DELETE /nodes/{id}"
                    label={t("Remove")}
                    title={node.host}
                    look="row"
                    about={t("For a node that is out of service. If it reports again, it comes back.")}
                    danger
                    submit={() => api.DELETE("/nodes/{id}", byID(node.id))}
                  />
                ),
              "actions",
            ],
          ]}
        />
      </Panel>
      <Panel title={t("Connect an Nginx")}>
        <Bundle />
      </Panel>
    </Page>
  );
}
