import { api, byID } from "../../api/client";
import { useGet } from "../../api/queries";
import { TrafficPanel } from "../../charts/TrafficPanel";
import { t } from "../../language";
import { Action } from "../../parts/Action";
import { Page } from "../../parts/Page";
import { Loaded } from "../../parts/states";
import { link, useFilters } from "../../shell/location";
import { Coming } from "./Coming";
import { PostureActions, PostureCause } from "./posture";
import { Week } from "./Week";

export function Route() {
  const { route = "" } = useFilters();
  const tides = useGet("/routes/{id}/tides", { path: { id: route } });
  const posture = useGet("/posture", undefined, { every: 2000 }).data?.routes.find((one) => one.route === route);
  return (
    <Page
      title={route}
      parent={{ title: t("Routes and tides"), href: link("routes") }}
      about={posture && <PostureCause posture={posture} />}
      actions={
        tides.data && (
          <>
            <Action
              call="DELETE /baselines/{id}"
              label={t("Forget baseline")}
              about={t("The route's history is dropped for good. Its own limit holds until a new one is learned.")}
              danger
              submit={() => api.DELETE("/baselines/{id}", byID(route))}
            />
            {posture && <PostureActions posture={posture} />}
          </>
        )
      }
    >
      <Loaded query={tides}>
        {(data) => (
          <>
            <TrafficPanel route={route} />
            <Week tides={data} />
            <Coming steps={data.coming} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
