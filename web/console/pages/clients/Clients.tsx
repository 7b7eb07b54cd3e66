import { t } from "../../language";
import { Page, PageTabs } from "../../parts/Page";
import { Botnets } from "./Botnets";
import { Ranking } from "./Ranking";
import { AddVerdict, Crawlers, Verdicts } from "./verdicts";

export function Clients() {
  return (
    <Page
      title={t("Clients")}
      about={t("To learn why one was refused, look up its address, or the reference on its block page, at the top.")}
      actions={
        <>
          <AddVerdict kind="allow" />
          <AddVerdict kind="ban" />
        </>
      }
    >
      <PageTabs
        tabs={{
          active: [t("Active"), <Ranking key="active" />],
          botnets: [t("Botnets"), <Botnets key="botnets" />],
          bans: [t("Bans"), <Verdicts key="bans" kind="ban" />],
          allows: [t("Allow list"), <Verdicts key="allows" kind="allow" />],
          crawlers: [t("Crawlers"), <Crawlers key="crawlers" />],
        }}
      />
    </Page>
  );
}
