import { api, bodyOf, byID } from "../../api/client";
import { t } from "../../language";
import { Action } from "../../parts/Action";
import { Name, Tag, Time } from "../../parts/cells";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Secret } from "../../parts/Snippet";
import { roleField } from "./roles";

export function Tokens() {
  return (
    <Panel
      title={t("API tokens")}
      about={t("For scripts, nodes and business systems")}
      actions={
        <Action
          call="POST /tokens"
          label={t("Create a token")}
          verb={t("Create")}
          look="main"
          fields={[
            { name: "name", label: t("Name"), required: true },
            roleField(["read-only", "admin", "promos", "node"]),
          ]}
          submit={({ name, role }) => bodyOf(api.POST("/tokens", { body: { name, role: role as "admin" } }))}
          outcome={({ secret }) => <Secret>{secret}</Secret>}
        />
      }
    >
      <PagedRows
        path="/tokens"
        pageFilter="tokens-page"
        identify={(token) => token.id}
        empty={t("There are no API tokens.")}
        columns={[
          [t("Name"), (token) => <Name>{token.name}</Name>],
          [t("Role"), (token) => <Tag value={token.role} />],
          ["ID", (token) => <code>{token.id}</code>],
          [t("Created"), (token) => <Time at={token.created} />],
          [
            t("Actions"),
            ({ id, name }) => (
              <Action
                call="DELETE /tokens/{id}"
                label={t("Revoke")}
                title={name}
                look="row"
                about={t("Whatever uses this token stops working at once.")}
                danger
                submit={() => api.DELETE("/tokens/{id}", byID(id))}
              />
            ),
            "actions",
          ],
        ]}
      />
    </Panel>
  );
}
