import { Alert, Button, Group } from "@mantine/core";
import { useMemo } from "react";
import { api, bodyOf } from "../../api/client";
import { queries } from "../../api/queries";
import { t } from "../../language";
import { Action } from "../../parts/Action";
import { openDialog } from "../../parts/Dialog";
import { optional } from "../../parts/fields";
import { Page, PageTabs } from "../../parts/Page";
import { Loaded } from "../../parts/states";
import { go, link } from "../../shell/location";
import { Diff } from "./Diff";
import { carriedOver, type Draft, draft, edit } from "./draft";
import { Editor } from "./Editor";
import { Entries } from "./Entries";
import { History } from "./History";
import { Review } from "./Review";
import { explainConflict, replacing, type Source, useSource, yamlBody } from "./source";

async function apply({ base, text }: Draft, note: string) {
  const request = { params: { query: { note: optional(note) } }, ...yamlBody(text, replacing(base.version)) };
  const { version } = await bodyOf(api.PUT("/policy", request)).catch(explainConflict);
  queries.setQueryData(["policy", undefined], { version, text } satisfies Source);
  draft.set(undefined);
}

async function startTrial({ base, text }: Draft, percent: number) {
  await api
    .PUT("/trial", { params: { query: { share: percent / 100 } }, ...yamlBody(text, replacing(base.version)) })
    .catch(explainConflict);
  draft.set(undefined);
  go(link("routes", { tab: "trial" }));
}

function DraftActions({ mine, outdated }: { mine: Draft; outdated: boolean }) {
  const review = <Review before={mine.base.text} after={mine.text} />;
  return (
    <>
      <Action
        call="PUT /policy"
        label={t("Discard")}
        wide
        about={<Diff before={mine.base.text} after={mine.text} />}
        danger
        submit={async () => draft.set(undefined)}
      />
      {!outdated && (
        <>
          <Action
            call="PUT /trial"
            label={t("Try on some clients")}
            verb={t("Start the trial")}
            wide
            about={review}
            fields={[{ name: "share", label: t("Share of the clients, in percent"), kind: "number", required: true }]}
            initial={{ share: "10" }}
            submit={({ share }) => startTrial(mine, Number(share))}
          />
          <Action
            call="PUT /policy"
            label={t("Review and apply")}
            verb={t("Apply")}
            look="main"
            wide
            about={review}
            fields={[{ name: "note", label: t("Note"), hint: t("Kept in the history") }]}
            submit={({ note }) => apply(mine, note)}
          />
        </>
      )}
    </>
  );
}

function Overtaken({ mine, current }: { mine: Draft; current: Source }) {
  const merged = useMemo(() => carriedOver(mine, current), [mine, current]);
  const theirs = {
    title: t("Their changes"),
    wide: true,
    content: <Diff before={mine.base.text} after={current.text} />,
  };
  return (
    <Alert
      color="orange"
      title={t("Version {version} was applied while you were editing", { version: current.version })}
    >
      <Group justify="space-between">
        {merged === false
          ? t("It changes the same lines as your draft. Discard yours, and make those changes again.")
          : t("Your changes do not touch theirs, so both can be kept.")}
        <Group gap="xs">
          <Button variant="default" size="xs" onClick={() => openDialog(theirs)}>
            {theirs.title}
          </Button>
          {merged !== false && (
            <Button size="xs" onClick={() => edit(current, merged)}>
              {t("Keep both")}
            </Button>
          )}
        </Group>
      </Group>
    </Alert>
  );
}

export function Policy() {
  const source = useSource();
  const mine = draft.use();
  const version = source.data?.version;
  const outdated = mine !== undefined && mine.base.version !== version;
  return (
    <Page
      title={t("Policy")}
      about={
        version &&
        (mine
          ? t("Version {version} is in force. You have a draft that is not applied.", { version })
          : t("Version {version} is in force.", { version }))
      }
      actions={mine && <DraftActions mine={mine} outdated={outdated} />}
    >
      <Loaded query={source}>
        {(current) => {
          const shown = mine ?? { base: current, text: current.text };
          return (
            <>
              {outdated && <Overtaken mine={mine} current={current} />}
              <PageTabs
                tabs={{
                  routes: [t("Routes"), <Entries key="routes" list="routes" draft={shown} />],
                  plans: [t("Plans"), <Entries key="plans" list="plans" draft={shown} />],
                  yaml: ["YAML", <Editor key="yaml" draft={shown} />],
                  history: [t("History"), <History key="history" current={current} />],
                }}
              />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
