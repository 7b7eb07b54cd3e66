import { useGet } from "../../api/queries";
import { t, word } from "../../language";
import { count, decimal, money, percent } from "../../language/numbers";
import { Name, RouteLink, Tag, Time } from "../../parts/cells";
import { WholeRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Rows } from "../../parts/Rows";
import { Loaded } from "../../parts/states";

export function Accuracy({ id }: { id: string }) {
  return (
    <Panel
      title={t("Estimate accuracy")}
      about={t("Input tokens reserved, against the provider's count, over its latest calls")}
    >
      <Loaded query={useGet("/keys/{id}/accuracy", { path: { id } })}>
        {({ items }) => (
          <Rows
            rows={items}
            empty={t("It has made no calls lately.")}
            columns={[
              [t("Model"), (row) => <Name>{row.model}</Name>],
              [t("Calls"), (row) => count(row.calls), "number"],
              [t("Bias"), (row) => (row.bias > 0 ? "+" : "") + percent(row.bias), "number"],
              [t("Mean error"), (row) => percent(row.mean_error), "number"],
              [t("Worst"), (row) => percent(row.worst_error), "number"],
              [t("Correction"), (row) => `× ${decimal(row.correction)}`, "number"],
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

export function Calls({ id }: { id: string }) {
  return (
    <Panel title={t("Latest calls")}>
      <Loaded query={useGet("/keys/{id}/calls", { path: { id } })}>
        {({ items }) => (
          <WholeRows
            rows={items}
            limit={10}
            empty={t("It has made no calls lately.")}
            columns={[
              [t("Time"), (call) => <Time at={call.time} />],
              [t("Route"), (call) => <RouteLink route={call.route} />],
              [t("Model"), (call) => <Name>{call.model}</Name>],
              [
                t("Status"),
                (call) => (
                  <>
                    {call.status || word("expired")} {call.estimated && <Tag value="estimated" />}
                  </>
                ),
              ],
              [t("Estimate"), (call) => count(call.input_estimate), "number"],
              [t("Input tokens"), (call) => count(call.input_tokens), "number"],
              [t("Output tokens"), (call) => count(call.output_tokens), "number"],
              [t("Cost"), (call) => money(call.cost, call.currency), "number"],
              [t("Provider's id"), (call) => call.request_id && <Name>{call.request_id}</Name>],
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
