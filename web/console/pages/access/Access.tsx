import { t } from "../../language";
import { Page } from "../../parts/Page";
import { Tokens } from "./Tokens";
import { Users } from "./Users";

export function Access() {
  return (
    <Page title={t("Access")}>
      <Users />
      <Tokens />
    </Page>
  );
}
