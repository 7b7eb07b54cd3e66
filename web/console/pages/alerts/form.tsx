import { api, bodyOf, byID } from "../../api/client";
import type { Item } from "../../api/types";
import { t } from "../../language";
import type { FormProps } from "../../parts/Form";
import { type Field, listOf, nameChoices, type Values, wordChoices } from "../../parts/fields";
import { Secret } from "../../parts/Snippet";

type Channel = Item<"/alert-channels">;

const types: Channel["type"][] = ["webhook", "email", "slack", "dingtalk", "feishu", "wecom"];

function fieldsOf(type: string, old?: Channel): Field[] {
  const hint = old && t("Left empty, it stays as it is");
  if (type === "email") {
    return [
      { name: "server", label: t("Mail server"), example: "smtp.example.com:587", required: true, width: "half" },
      {
        name: "security",
        label: t("Security"),
        choices: [["", t("Default")], ...nameChoices(["starttls", "tls", "none"])],
        width: "half",
      },
      { name: "username", label: t("User name"), width: "half" },
      { name: "password", label: t("Password"), kind: "password", hint, width: "half" },
      { name: "from", label: t("Sender"), required: true },
      { name: "to", label: t("Recipients"), required: true },
    ];
  }
  const url: Field = { name: "url", label: "URL", required: !old, hint };
  const secret: Field = { name: "secret", label: t("Signing secret"), kind: "password", hint };
  return type === "slack" || type === "wecom" ? [url] : [url, secret];
}

export function channelForm(kinds: string[], old?: Channel): FormProps<string, { new_secret?: string }> {
  const initial: Partial<Values> = Object.fromEntries(
    Object.entries(old ?? { kinds: "*" }).map(([name, value]) => [name, String(value)]),
  );
  const identity: Field[] = [
    { name: "name", label: t("Name"), required: true, width: "half" },
    { name: "type", label: t("Type"), choices: wordChoices(types), width: "half" },
  ];
  return {
    verb: t("Save"),
    initial,
    fields: ({ type = "webhook" }) => [
      ...(old ? [] : identity),
      ...fieldsOf(type, old),
      {
        name: "kinds",
        label: t("Kinds"),
        required: true,
        hint: t("* for every alert, or any of: {kinds}", { kinds: kinds.join(", ") }),
      },
      { name: "ca", label: t("Certificates to trust, in place of the system's"), kind: "lines" },
    ],
    submit(typed) {
      // Secrets are never read back, so only what was touched is sent.
      const touched = Object.entries(typed).filter(([name, value]) => value !== (initial[name] ?? ""));
      const body = Object.fromEntries(
        touched.map(([name, value]) => [name, name === "to" || name === "kinds" ? listOf(value) : value]),
      );
      return bodyOf(
        old
          ? api.PATCH("/alert-channels/{id}", { ...byID(old.name), body })
          : api.POST("/alert-channels", { body: body as never }),
      );
    },
    outcome: ({ new_secret: secret }) => secret && <Secret>{secret}</Secret>,
  };
}
