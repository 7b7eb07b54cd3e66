import type { Reply } from "../../api/types";
import { t, word } from "../../language";
import { limitRate, rate } from "../../language/numbers";
import { Name } from "../../parts/cells";
import { Rows } from "../../parts/Rows";

type Threshold = Reply<"/thresholds">["routes"][number];

export const clientLimit = (limit: Threshold) => (limit.exempt ? word("exempt") : limitRate(limit.client_rate));

export const totalLimit = (limit: Threshold) => (limit.total_rate ? rate(limit.total_rate) : null);

export const Reason = ({ limit }: { limit?: Threshold }) => <p className="why">{limit?.why}</p>;

interface LimitChange {
  route: string;
  before?: Threshold;
  after?: Threshold;
}

function Shift({ change, of }: { change: LimitChange; of: (limit: Threshold) => string | null }) {
  const [before, after] = [change.before, change.after].map((limit) => (limit && of(limit)) ?? "–");
  if (before === after) return after;
  return (
    <>
      <span className="quiet">{before} →</span> <b>{after}</b>
    </>
  );
}

/** What a promo or a policy would do to the routes' limits. */
export function LimitChanges({ changes }: { changes: LimitChange[] }) {
  return (
    <div className="bounded">
      <Rows
        rows={changes}
        empty={t("No limit changes.")}
        columns={[
          [t("Route"), ({ route }) => <Name>{route}</Name>],
          [t("Limit per client"), (change) => <Shift change={change} of={clientLimit} />, "number"],
          [t("Threshold"), (change) => <Shift change={change} of={totalLimit} />, "number"],
          [t("Reason"), ({ after }) => <Reason limit={after} />, "prose"],
        ]}
      />
    </div>
  );
}
