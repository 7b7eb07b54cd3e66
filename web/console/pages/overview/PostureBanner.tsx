import { Anchor, Group, Title } from "@mantine/core";
import { ShieldAlert, ShieldCheck } from "lucide-react";
import { t } from "../../language";
import { count } from "../../language/numbers";
import { RouteLink, Tag } from "../../parts/cells";
import { link } from "../../shell/location";
import { PostureActions, PostureCause } from "../routes/posture";
import type { Summary } from "./Overview";

/** Answers "are we under attack?". A posture that an admin ordered is no evidence of one. */
function answerOf({ posture, routes_raised, botnets }: Summary): [level: string, answer: string] {
  const raised = [posture, ...routes_raised].filter(({ level }) => level !== "normal");
  const defending = raised.filter(({ level }) => level === "defence");
  if (defending.some(({ forced }) => !forced) && !posture.forced)
    return ["defence", t("Under attack or overloaded: in defence")];
  if (defending.length > 0) return ["defence", t("In defence, by an admin's order")];
  if (botnets > 0) return ["alert", t("Under attack: a botnet is being held back")];
  if (raised.some(({ rush }) => rush > 1)) return ["alert", t("A crowd, not an attack: limits are raised")];
  if (raised.length > 0) return ["alert", t("On alert")];
  return ["normal", t("No sign of an attack")];
}

const mostRoutesShown = 4;

export function PostureBanner({ summary }: { summary: Summary }) {
  const { posture, botnets } = summary;
  const [level, answer] = answerOf(summary);
  const Icon = level === "normal" ? ShieldCheck : ShieldAlert;
  // Routes that only follow the site have nothing to add.
  const routes = summary.routes_raised.filter(({ why }) => why !== posture.why);
  return (
    <section className="panel posture" data-level={level}>
      <Icon size={28} />
      <div>
        <Group gap="xs">
          <Title order={2} fz="lg" aria-live="polite">
            {answer}
          </Title>
          {summary.mode === "shadow" && <Tag value="shadow" />}
        </Group>
        <p>
          {t("Whole site")}: <PostureCause posture={posture} />
        </p>
        {routes.slice(0, mostRoutesShown).map((raised) => (
          <p key={raised.route}>
            <RouteLink route={raised.route ?? ""} />: <PostureCause posture={raised} />
          </p>
        ))}
        <Group gap="md">
          {routes.length > mostRoutesShown && (
            <Anchor href={link("routes")} size="sm">
              {t("{count} more routes", { count: routes.length - mostRoutesShown })}
            </Anchor>
          )}
          {botnets > 0 && (
            <Anchor href={link("clients", { tab: "botnets" })} size="sm">
              {t("Botnets: {count}", { count: count(botnets) })}
            </Anchor>
          )}
          {summary.trial && (
            <Anchor href={link("routes", { tab: "trial" })} size="sm">
              {t("An A/B trial is running")}
            </Anchor>
          )}
        </Group>
      </div>
      <Group gap="xs">
        <PostureActions posture={posture} />
      </Group>
    </section>
  );
}
