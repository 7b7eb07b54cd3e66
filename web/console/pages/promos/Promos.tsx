import { api, byID } from "../../api/client";
import { t } from "../../language";
import { dateAndMinute } from "../../language/times";
import { Action } from "../../parts/Action";
import { Name } from "../../parts/cells";
import { Page } from "../../parts/Page";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Calendar } from "./Calendar";
import { promoForm } from "./form";

export function Promos() {
  return (
    <Page
      title={t("Promos")}
      about={t("Announce a surge, and limits rise for as long as it lasts.")}
      actions={<Action call="PUT /promos/{id}" label={t("Add a promo")} look="main" wide {...promoForm()} />}
    >
      <Calendar />
      <Panel title={t("All promos")}>
        <PagedRows
          path="/promos"
          identify={(promo) => promo.id}
          empty={t("There are no promos.")}
          columns={[
            [t("Promo"), (promo) => <Name>{promo.id ?? ""}</Name>],
            [t("Start"), (promo) => promo.start && dateAndMinute(promo.start)],
            [t("End"), (promo) => promo.end && dateAndMinute(promo.end)],
            [t("Recurs"), (promo) => promo.cron && <code>{`${promo.cron} · ${promo.duration}`}</code>],
            [t("Multiplier"), (promo) => `× ${promo.multiplier}`, "number"],
            [t("Routes"), (promo) => promo.routes?.join(", ") || t("All"), "prose"],
            [
              t("Actions"),
              (promo) => (
                <>
                  <Action
                    call="PUT /promos/{id}"
                    label={t("Edit")}
                    title={promo.id}
                    look="row"
                    wide
                    {...promoForm(promo)}
                  />
                  <Action
                    call="DELETE /promos/{id}"
                    label={t("Remove")}
                    title={promo.id}
                    look="row"
                    about={t("If it is running, limits fall back at once.")}
                    danger
                    submit={() => api.DELETE("/promos/{id}", byID(promo.id ?? ""))}
                  />
                </>
              ),
              "actions",
            ],
          ]}
        />
      </Panel>
    </Page>
  );
}
