import { currency } from "../../api/session";
import { t, word } from "../../language";
import { brief, money } from "../../language/numbers";
import { Meter, Name } from "../../parts/cells";
import { Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import type { Standing } from "./Key";

function Use({ used, limit, format }: { used: number; limit: number; format: (value: number) => string }) {
  if (limit > 0) return <Meter share={used / limit}>{`${format(used)} / ${format(limit)}`}</Meter>;
  return <span className="quiet">{used > 0 ? t("{used}, with no limit", { used: format(used) }) : "–"}</span>;
}

export function Quotas({ of: key }: { of: Standing }) {
  const amount = (value: number) => money(value, currency());
  const topUps = key.top_ups?.map(({ period, budget, tokens }) => {
    const added = [budget && amount(budget), tokens && t("{count} tokens", { count: brief(tokens) })];
    return `${added.filter(Boolean).join(" + ")} (${period})`;
  });
  return (
    <Panel title={t("Use against each quota")} about={topUps && t("With top-ups: {list}", { list: topUps.join(", ") })}>
      <Rows
        rows={key.windows}
        empty={t("It has no quota.")}
        columns={[
          [t("Window"), (use) => word(use.window)],
          [
            t("Applies to"),
            ({ owner, model }) => (
              <Name>{[owner === key.id ? t("This key") : owner, model].filter(Boolean).join(" · ")}</Name>
            ),
          ],
          [t("Requests"), (use) => <Use used={use.requests} limit={use.request_limit} format={brief} />],
          [t("Tokens"), (use) => <Use used={use.tokens} limit={use.token_limit} format={brief} />],
          [t("Budget"), (use) => <Use used={use.spent} limit={use.budget} format={amount} />],
        ]}
      />
    </Panel>
  );
}
