import { t, word } from "../../language";
import type { Field } from "../../parts/fields";

export function roleField(roles: ("read-only" | "admin" | "promos" | "node")[]): Field<"role"> {
  const rights = {
    "read-only": t("sees everything but access"),
    admin: t("does everything"),
    promos: t("changes promos"),
    node: t("fetches the bundle"),
  };
  return { name: "role", label: t("Role"), choices: roles.map((role) => [role, `${word(role)}: ${rights[role]}`]) };
}
