import { t, word } from "../../language";
import { decimal, percent, rate } from "../../language/numbers";
import { Meter, RouteLink, Tag, Time } from "../../parts/cells";
import { hueOf } from "../../parts/hues";
import { Columns, Facts, Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import { BotnetLink } from "./Botnets";
import type { Client } from "./Ranking";

const rungs: Client["rung"][] = ["allow", "observe", "challenge", "captcha", "throttle", "degrade", "ban"];

function Ladder({ on }: { on: Client["rung"] }) {
  return (
    <ol className="ladder" aria-label={t("Rung")}>
      {rungs.map((rung, i) => (
        <li
          key={rung}
          aria-current={rung === on ? "step" : undefined}
          style={i <= rungs.indexOf(on) ? { borderColor: `var(--mantine-color-${hueOf(on)}-6)` } : undefined}
        >
          {word(rung)}
        </li>
      ))}
    </ol>
  );
}

export function Standing({ client }: { client: Client }) {
  const { device, score, parts, profile } = client;
  const title = t("Risk score {score}", { score });
  const shares = Object.entries(profile.shares).filter(([, share]) => share > 0);
  const largest = Math.max(...parts.map(({ points }) => points));
  return (
    <Columns>
      <Panel
        title={device ? `${title} · ${t("device {device}", { device })}` : title}
        about={t("Its parts, as it last rose")}
        actions={client.shadow && <Tag value="shadow" />}
      >
        <Ladder on={client.rung} />
        <Rows
          rows={parts}
          empty={t("Nothing counts against it.")}
          columns={[
            [t("Signal"), (part) => word(part.signal)],
            [
              t("Points"),
              ({ points }) => (
                <Meter share={points / largest} hue="orange">
                  {String(points)}
                </Meter>
              ),
            ],
            [t("Detail"), (part) => <bdi>{part.detail}</bdi>, "prose"],
          ]}
        />
      </Panel>
      <Panel title={t("Profile")} about={t("Shares are of about the last minute's requests")}>
        <Facts
          facts={[
            [t("Rate over 1, 5, 10, 30 min"), profile.rates.map(rate).join(" · ")],
            [t("Usual at this hour"), profile.usual > 0 ? rate(profile.usual / 60) : null],
            [t("Route"), <RouteLink key="route" route={client.route} />],
            [t("Botnet"), client.botnet && <BotnetLink id={client.botnet} />],
            [t("On probation until"), client.probation && <Time at={client.probation} />],
            [t("People at this address"), client.people],
            [t("First seen"), <Time key="first" at={client.first} />],
            [t("Last seen"), <Time key="last" at={client.last} relative />],
            [t("Variation of intervals"), decimal(profile.intervals.variation)],
            [t("Variety of URLs"), decimal(profile.url_entropy)],
            ...shares.map(([name, share]): [string, string] => [word(name), percent(share)]),
          ]}
        />
      </Panel>
    </Columns>
  );
}
