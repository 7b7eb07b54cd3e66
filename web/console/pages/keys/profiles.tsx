import { api, byID } from "../../api/client";
import { useGet } from "../../api/queries";
import { t } from "../../language";
import { brief, count, percent, rate, seconds } from "../../language/numbers";
import { Action } from "../../parts/Action";
import { KeyLink, Name, Tag, Time } from "../../parts/cells";
import { PagedRows, WholeRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Loaded } from "../../parts/states";

const callsOf = ({ model, type }: { model?: string; type?: string }) => (
  <Name>{[model, type].filter(Boolean).join(" · ") || t("All")}</Name>
);

export function Profiles({ id }: { id: string }) {
  return (
    <Panel title={t("Live profile")} about={t("How it is calling now, against how it usually does")}>
      <Loaded query={useGet("/keys/{id}/profile", { path: { id } }, { every: 2000 })}>
        {({ items }) => (
          <WholeRows
            rows={items}
            pageFilter="profile-page"
            limit={10}
            empty={t("It has made no calls lately.")}
            columns={[
              [
                t("Calls"),
                (profile) => (
                  <>
                    {callsOf(profile)}{" "}
                    {profile.curb && (
                      <div>
                        <Tag value="curbed" />
                      </div>
                    )}
                  </>
                ),
              ],
              [t("Now"), (profile) => rate(profile.rate), "number"],
              [
                t("Baseline"),
                (profile) => (profile.learning ? <Tag value="learning" /> : rate(profile.baseline)),
                "number",
              ],
              [t("Tokens, p95"), (profile) => brief(profile.tokens.p95), "number"],
              [t("Time, p95"), (profile) => seconds(profile.milliseconds.p95 / 1000), "number"],
              [t("Errors"), (profile) => percent(profile.error_share), "number"],
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

export function Curbs() {
  return (
    <Panel
      title={t("Curbs")}
      about={t("Short limits on keys that have left their profile. They loosen by themselves.")}
    >
      <PagedRows
        path="/curbs"
        every={3000}
        empty={t("No key is curbed.")}
        columns={[
          [t("Key"), ({ owner }) => (owner.startsWith("group:") ? <Name>{owner}</Name> : <KeyLink id={owner} />)],
          [t("Calls"), callsOf],
          [t("Mode"), (curb) => <Tag value={curb.enforced ? "enforce" : "shadow"} />],
          [t("Reason"), (curb) => <bdi>{curb.reason}</bdi>, "prose"],
          [t("Held to"), (curb) => rate(curb.rate), "number"],
          [t("Concurrency"), (curb) => curb.concurrency && count(curb.concurrency), "number"],
          [t("Since"), (curb) => <Time at={curb.since} relative />],
          [
            t("Actions"),
            ({ owner }) => (
              <Action
                call="DELETE /curbs/{id}"
                label={t("Lift")}
                title={owner}
                look="row"
                about={t("Its curbs end now. Its plan still holds.")}
                submit={() => api.DELETE("/curbs/{id}", byID(owner))}
              />
            ),
            "actions",
          ],
        ]}
      />
    </Panel>
  );
}
