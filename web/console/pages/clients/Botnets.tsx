import { api, byID } from "../../api/client";
import { t } from "../../language";
import { count } from "../../language/numbers";
import { Action } from "../../parts/Action";
import { ClientLink, NameLink, RouteLink, Tag, Time } from "../../parts/cells";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { link } from "../../shell/location";

export const BotnetLink = ({ id }: { id: string }) => <NameLink href={link("clients", { botnet: id })}>{id}</NameLink>;

export function Botnets() {
  return (
    <Panel title={t("Botnets")} about={t("Clients that act alike are held back together, however slow each one is.")}>
      <PagedRows
        path="/botnets"
        identify={(botnet) => botnet.id}
        every={3000}
        empty={t("No botnet is being held back.")}
        columns={[
          [
            t("Botnet"),
            (botnet) => (
              <>
                <BotnetLink id={botnet.id} /> {botnet.shadow && <Tag value="shadow" />}
              </>
            ),
          ],
          [t("Route"), (botnet) => <RouteLink route={botnet.route} />],
          [t("Reason"), (botnet) => <bdi>{botnet.reason}</bdi>, "prose"],
          [t("Members"), (botnet) => count(botnet.members), "number"],
          [t("Requests"), (botnet) => count(botnet.requests), "number"],
          [
            t("Samples"),
            (botnet) =>
              botnet.samples.slice(0, 3).map((client) => (
                <div key={client}>
                  <ClientLink client={client} />
                </div>
              )),
          ],
          [t("Since"), (botnet) => <Time at={botnet.since} relative />],
          [
            t("Actions"),
            ({ id }) => (
              <Action
                call="DELETE /botnets/{id}"
                label={t("Let go")}
                title={id}
                look="row"
                about={t("Its traffic is taken as usual from now on.")}
                danger
                submit={() => api.DELETE("/botnets/{id}", byID(id))}
              />
            ),
            "actions",
          ],
        ]}
      />
    </Panel>
  );
}
