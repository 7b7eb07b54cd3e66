import { fileAt } from "../../api/client";
import { useGet } from "../../api/queries";
import type { Reply } from "../../api/types";
import { HeatMap } from "../../charts/HeatMap";
import { t, word } from "../../language";
import { count, decimal, seconds } from "../../language/numbers";
import { dateAndMinute, minuteOf } from "../../language/times";
import { ClientLink, KeyLink } from "../../parts/cells";
import { Download } from "../../parts/Download";
import { Figure, Figures } from "../../parts/Figure";
import { Page } from "../../parts/Page";
import { Panel } from "../../parts/Panel";
import { Empty, Loaded } from "../../parts/states";
import { link, useFilters } from "../../shell/location";
import { isAddress } from "../clients/Why";

function Report({ report }: { report: Reply<"/agents/report"> }) {
  const minutes = report.heat_map;
  return (
    <>
      <Figures>
        <Figure
          title={t("Mean score")}
          value={decimal(report.score)}
          note={report.strongest && word(report.strongest)}
        />
        <Figure title={t("Requests")} value={count(report.requests)} note={report.routes.join(", ")} />
        <Figure title={t("Queued")} value={count(report.queued)} note={`${t("Mean wait")} ${seconds(report.waited)}`} />
        <Figure title={t("Degraded")} value={count(report.degraded)} />
        <Figure title={t("Refused")} value={count(report.refused)} />
      </Figures>
      <Panel
        title={t("Heat map")}
        about={t("Each sign of an agent, in each minute with requests since {time}", {
          time: dateAndMinute(report.from),
        })}
      >
        <HeatMap
          label={t("Heat map")}
          columns={minutes.map(({ minute }) => minuteOf(minute))}
          rows={report.dimensions.map((name, i) => ({
            title: word(name),
            values: minutes.map(({ vector }) => vector[i]),
          }))}
          most={1}
          format={decimal}
        />
      </Panel>
      <Panel title={t("Advice for its owner")}>
        {report.advice.length === 0 && <Empty>{t("There is nothing to advise.")}</Empty>}
        <ul className="advice">
          {report.advice.map((advice) => (
            <li key={advice}>{advice}</li>
          ))}
        </ul>
      </Panel>
    </>
  );
}

export function Caller() {
  const { caller = "" } = useFilters();
  const report = useGet("/agents/report", { query: { caller } });
  const id = report.data?.caller;
  return (
    <Page
      title={report.data?.name || caller}
      about={id && (isAddress(id) ? <ClientLink client={id} /> : <KeyLink id={id} />)}
      parent={{ title: t("Agents"), href: link("agents") }}
      actions={
        id && (
          <Download href={fileAt("/agents/report.txt", { caller })} name="agent-report.txt">
            {t("Report as text")}
          </Download>
        )
      }
    >
      <Loaded query={report}>{(data) => <Report report={data} />}</Loaded>
    </Page>
  );
}
