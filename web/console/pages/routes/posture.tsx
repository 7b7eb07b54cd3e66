import { api } from "../../api/client";
import type { Reply } from "../../api/types";
import { t, word } from "../../language";
import { rate } from "../../language/numbers";
import { dateAndMinute } from "../../language/times";
import { Action } from "../../parts/Action";
import { optional, wordChoices } from "../../parts/fields";

type Posture = Reply<"/posture">["site"];

export function PostureCause({ posture }: { posture: Posture }) {
  const { level, forced, why, expected } = posture;
  if (forced) {
    const order = t("{level}, ordered by {name} until {time}", {
      level: word(level),
      name: forced.by,
      time: dateAndMinute(forced.until),
    });
    return <bdi>{forced.reason ? `${order} · ${forced.reason}` : order}</bdi>;
  }
  const figures = expected
    ? t("{rate} now; up to {expected} is expected", {
        rate: rate(posture.rate),
        expected: rate(expected),
      })
    : "";
  return <bdi>{[word(level), why || figures].filter(Boolean).join(" · ")}</bdi>;
}

export function PostureActions({ posture }: { posture: Posture }) {
  const { route, forced } = posture;
  return (
    <>
      {forced && forced.route === route && (
        <Action
          call="DELETE /posture"
          label={t("Release posture")}
          about={t("The daemon chooses the posture again.")}
          submit={() => api.DELETE("/posture", { params: { query: { route } } })}
        />
      )}
      <Action
        call="PUT /posture"
        label={t("Force posture")}
        about={t("In defence, limits tighten and newcomers are challenged. Regulars keep working.")}
        fields={[
          { name: "level", label: t("Posture"), choices: wordChoices(["defence", "alert", "normal"]), width: "half" },
          { name: "duration", label: t("Duration"), required: true, width: "half" },
          { name: "reason", label: t("Reason") },
        ]}
        initial={{ duration: "1h" }}
        submit={({ level, duration, reason }) =>
          api.PUT("/posture", { body: { route, level: level as "defence", duration, reason: optional(reason) } })
        }
      />
    </>
  );
}
