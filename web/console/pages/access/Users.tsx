import { api, byID, session } from "../../api/client";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { Action } from "../../parts/Action";
import { Name, Tag, Time } from "../../parts/cells";
import type { Field } from "../../parts/fields";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { roleField } from "./roles";

const userRoleField = () => roleField(["read-only", "admin", "promos"]);

export const newPasswordField = (): Field<"password"> => ({
  name: "password",
  label: t("New password"),
  kind: "password",
  hint: t("At least 12 characters"),
  required: true,
});

function UserActions({ user: { name, role } }: { user: Item<"/users"> }) {
  const me = session.get();
  if (me?.user && me.name === name) return <span className="quiet">{t("You")}</span>;
  return (
    <>
      <Action
        call="PATCH /users/{id}"
        label={t("Edit")}
        title={name}
        verb={t("Save")}
        look="row"
        fields={[userRoleField(), { ...newPasswordField(), required: false, hint: t("Left empty, it stays as it is") }]}
        initial={{ role }}
        submit={(typed) => {
          const body = {
            role: typed.role === role ? undefined : (typed.role as "admin"),
            password: typed.password || undefined,
          };
          return api.PATCH("/users/{id}", { ...byID(name), body });
        }}
      />
      <Action
        call="DELETE /users/{id}"
        label={t("Remove")}
        title={name}
        look="row"
        about={t("The user is logged out, and cannot log in again.")}
        danger
        submit={() => api.DELETE("/users/{id}", byID(name))}
      />
    </>
  );
}

export function Users() {
  return (
    <Panel
      title={t("Users")}
      about={t("People who log in to this console")}
      actions={
        <Action
          call="POST /users"
          label={t("Add a user")}
          verb={t("Create")}
          look="main"
          fields={[{ name: "name", label: t("User name"), required: true }, userRoleField(), newPasswordField()]}
          submit={({ name, role, password }) => api.POST("/users", { body: { name, password, role: role as "admin" } })}
        />
      }
    >
      <PagedRows
        path="/users"
        pageFilter="users-page"
        identify={(user) => user.name}
        empty={t("There are no users yet.")}
        columns={[
          [t("Name"), (user) => <Name>{user.name}</Name>],
          [t("Role"), (user) => <Tag value={user.role} />],
          [t("Created"), (user) => <Time at={user.created} />],
          [t("Last login"), (user) => user.last_login && <Time at={user.last_login} relative />],
          [t("Actions"), (user) => <UserActions user={user} />, "actions"],
        ]}
      />
    </Panel>
  );
}
