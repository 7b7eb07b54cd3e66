import { base, fileAt } from "../api/client";
import { useGet } from "../api/queries";
import { t } from "../language";
import { Download } from "../parts/Download";
import { SelectFilter } from "../parts/filters";
import { Page } from "../parts/Page";
import { Loaded } from "../parts/states";
import { useFilters } from "../shell/location";

export function Reports() {
  const reports = useGet("/reports", undefined, { every: false });
  const weeks = reports.data?.items ?? [];
  const asked = useFilters().week;
  const week = weeks.find((monday) => monday === asked);
  const address = week ? `${base}/reports/${week}` : fileAt("/report");
  const choices = weeks.map((monday): [string, string] => [monday, t("Week of {date}", { date: monday })]);
  return (
    <Page
      title={t("Reports")}
      about={t("One is kept for each week, for a year.")}
      actions={
        <>
          <SelectFilter name="week" label={t("Time span")} choices={[["", t("The last 7 days")], ...choices]} />
          <Download href={address} name={`tideweir-${week ?? "report"}.html`}>
            HTML
          </Download>
        </>
      }
    >
      <Loaded query={reports}>
        {() => <iframe key={address} className="report" title={t("Reports")} src={address} />}
      </Loaded>
    </Page>
  );
}
