import { Anchor, Text, Title } from "@mantine/core";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../../language";
import { Panel } from "../../parts/Panel";
import { Snippet } from "../../parts/Snippet";
import { link } from "../../shell/location";
import { Bundle } from "../nodes/Bundle";
import type { Summary } from "./Overview";

function Step({ title, done, children }: { title: string; done: boolean; children: ReactNode }) {
  return (
    <li data-done={done || undefined}>
      <span>{done && <Check size={15} role="img" aria-label={t("Done")} />}</span>
      <div>
        <Title order={3}>{title}</Title>
        {!done && children}
      </div>
    </li>
  );
}

function Pointer({ href, children }: { href: string; children: string }) {
  return (
    <Anchor href={href} size="sm">
      {children} →
    </Anchor>
  );
}

export function Setup({ done }: { done: Summary["setup"] }) {
  return (
    <>
      <Panel
        title={t("Steps to a first protected request")}
        about={t("Each step is ticked as the daemon sees it happen.")}
      >
        <ol className="setup">
          <Step title={t("Connect an Nginx")} done={done.node}>
            <Bundle />
          </Step>
          <Step title={t("Send a request through it")} done={done.request}>
            <Text size="sm">{t("Ask for any guarded page. This page then turns into live charts.")}</Text>
            <Snippet>curl -i http://YOUR-SITE/</Snippet>
          </Step>
        </ol>
      </Panel>
      <Panel title={t("Worth doing next")}>
        <ol className="setup">
          <Step title={t("Add a user")} done={done.user}>
            <Pointer href={link("access")}>{t("So that the audit trail names who changed what")}</Pointer>
          </Step>
          <Step title={t("Describe your routes")} done={done.policy}>
            <Pointer href={link("policy")}>{t("Give logins and costly paths limits of their own")}</Pointer>
          </Step>
          <Step title={t("Learn baselines from old logs")} done={done.baseline}>
            <Snippet>tideweir learn /var/log/nginx/access.log*</Snippet>
          </Step>
          <Step title={t("Create a key")} done={done.key}>
            <Pointer href={link("keys")}>{t("Every call to an LLM route needs one")}</Pointer>
          </Step>
          <Step title={t("Add a channel")} done={done.channel}>
            <Pointer href={link("alerts", { tab: "channels" })}>{t("Get alerts by e-mail, webhook or chat")}</Pointer>
          </Step>
        </ol>
      </Panel>
    </>
  );
}
