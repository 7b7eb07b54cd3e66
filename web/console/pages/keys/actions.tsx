import { Anchor, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, bodyOf, byID } from "../../api/client";
import { currency } from "../../api/session";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { instant, wallClock } from "../../language/times";
import { Action, type Look } from "../../parts/Action";
import { type Field, nameChoices, optional, optionalNumber, wordChoices } from "../../parts/fields";
import { Secret } from "../../parts/Snippet";
import { link } from "../../shell/location";

type Key = Item<"/keys">;
type Named = { name: string }[];

function useKeyFields() {
  const { data } = useQuery({
    queryKey: ["plans and groups"],
    async queryFn() {
      const reply = await bodyOf<unknown>(api.GET("/policy", { headers: { Accept: "application/json" } }));
      const { plans = [], groups = [] } = reply as { plans?: Named; groups?: Named };
      return { plans: plans.map(({ name }) => name), groups: groups.map(({ name }) => name) };
    },
  });
  const fields: Field<"name" | "plan" | "group" | "scope" | "expires">[] | undefined = data && [
    { name: "name", label: t("Name"), required: true },
    {
      name: "plan",
      label: t("Plan"),
      choices: nameChoices(data.plans),
      required: true,
      width: "half",
      hint: data.plans.length ? undefined : t("Add a plan to the policy first"),
    },
    { name: "group", label: t("Group"), choices: [["", t("none")], ...nameChoices(data.groups)], width: "half" },
    { name: "scope", label: t("Scope"), width: "half" },
    { name: "expires", label: t("Expires"), kind: "datetime-local", width: "half" },
  ];
  return fields;
}

function Issued({ id, secret }: { id: string; secret?: string }) {
  return (
    <Stack gap="xs">
      <Secret>{secret ?? ""}</Secret>
      <Anchor href={link("key", { id })} size="sm">
        {t("Open this key")}
      </Anchor>
    </Stack>
  );
}

export function CreateKey() {
  const fields = useKeyFields();
  if (!fields) return null;
  return (
    <Action
      call="POST /keys"
      label={t("Create a key")}
      verb={t("Create")}
      look="main"
      fields={fields}
      submit={({ name, plan, group, scope, expires }) => {
        const body = {
          name,
          plan,
          group: optional(group),
          scope: optional(scope),
          expires: expires ? instant(expires) : undefined,
        };
        return bodyOf(api.POST("/keys", { body }));
      }}
      outcome={({ id, secret }) => <Issued id={id} secret={secret} />}
    />
  );
}

function Edit({ of: key }: { of: Key }) {
  const fields = useKeyFields();
  if (!fields) return null;
  const { name, plan, group = "", scope = "" } = key;
  const expires = key.expires ? wallClock(key.expires).slice(0, 16) : "";
  const initial: Record<string, string> = {
    name,
    plan,
    group,
    scope,
    expires,
    overrides: key.overrides ? JSON.stringify(key.overrides) : "",
  };
  return (
    <Action
      call="PATCH /keys/{id}"
      label={t("Edit")}
      verb={t("Save")}
      fields={[
        ...fields,
        {
          name: "overrides",
          label: t("Overrides"),
          kind: "lines",
          hint: t("Fields of the plan that differ for this key, in JSON"),
          example: '{"tokens": {"day": 2000000}}',
        },
      ]}
      initial={initial}
      submit={(typed) => {
        const all = {
          ...typed,
          expires: typed.expires && instant(typed.expires),
          overrides: JSON.parse(optional(typed.overrides) ?? "{}"),
        };
        // Only what was touched is sent, so another admin's change to the rest stands.
        const touched = Object.entries(all).filter(([name]) => typed[name as keyof typeof typed] !== initial[name]);
        return api.PATCH("/keys/{id}", { ...byID(key.id), body: Object.fromEntries(touched) });
      }}
    />
  );
}

function TopUp({ of: key }: { of: Key }) {
  // One id for as long as the dialog is open, so that sending it again after a lost reply adds nothing.
  const id = `console-${crypto.getRandomValues(new BigUint64Array(1))[0]}`;
  return (
    <Action
      call="POST /keys/{id}/top-ups"
      label={t("Top up")}
      about={t("It adds to this window's limit, and lapses with it.")}
      fields={[
        { name: "budget", label: `${t("Budget")} (${currency()})`, kind: "number", width: "half" },
        { name: "tokens", label: t("Tokens"), kind: "number", width: "half" },
        { name: "window", label: t("Window"), choices: wordChoices(["month", "day"]) },
      ]}
      submit={({ budget, tokens, window }) => {
        const body = { id, budget: optionalNumber(budget), tokens: optionalNumber(tokens), window: window as "day" };
        return api.POST("/keys/{id}/top-ups", { ...byID(key.id), body });
      }}
    />
  );
}

export function KeyActions({ of: key }: { of: Key }) {
  return (
    <>
      <Edit of={key} />
      <TopUp of={key} />
      <Action
        call="POST /keys/{id}/rotate"
        label={t("Rotate")}
        fields={[
          {
            name: "overlap",
            label: t("Overlap"),
            hint: t("How long the old secret goes on working; 0 for not at all"),
            required: true,
          },
        ]}
        initial={{ overlap: "24h" }}
        submit={(body) => bodyOf(api.POST("/keys/{id}/rotate", { ...byID(key.id), body }))}
        outcome={({ secret }) => <Secret>{secret ?? ""}</Secret>}
      />
      <Action
        call="DELETE /keys/{id}"
        label={t("Revoke")}
        title={key.name}
        look="main"
        about={t("This cannot be undone. Running calls finish, and the usage stays.")}
        danger
        submit={() => api.DELETE("/keys/{id}", byID(key.id))}
      />
    </>
  );
}

export function AnomalyActions({ of: key, look }: { of: Key; look: Look }) {
  return (
    <>
      <Action
        call="POST /keys/{id}/anomaly/confirm"
        label={t("Confirm")}
        title={key.name}
        look={look}
        about={t("The use is genuine. The quota is restored, and that hour counts as the key's level for a week.")}
        submit={() => api.POST("/keys/{id}/anomaly/confirm", byID(key.id))}
      />
      <Action
        call="POST /keys/{id}/anomaly/clear"
        label={t("Clear")}
        title={key.name}
        look={look}
        about={t("The quota is restored, and the key is left alone for an hour.")}
        submit={() => api.POST("/keys/{id}/anomaly/clear", byID(key.id))}
      />
    </>
  );
}
