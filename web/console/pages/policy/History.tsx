import { Button } from "@mantine/core";
import { api } from "../../api/client";
import { t } from "../../language";
import { Action } from "../../parts/Action";
import { Name, Tag, Time } from "../../parts/cells";
import { openDialog } from "../../parts/Dialog";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { Loaded } from "../../parts/states";
import { Diff } from "./Diff";
import { Review } from "./Review";
import { explainConflict, replacing, type Source, useSource } from "./source";

function Changes({ version }: { version: number }) {
  const before = useSource(Math.max(version - 1, 1));
  const after = useSource(version);
  return (
    <Loaded query={before}>
      {(old) => (
        <Loaded query={after}>{({ text }) => <Diff before={version > 1 ? old.text : ""} after={text} />}</Loaded>
      )}
    </Loaded>
  );
}

function WayBack({ from, to }: { from: Source; to: number }) {
  return <Loaded query={useSource(to)}>{({ text }) => <Review before={from.text} after={text} />}</Loaded>;
}

export function History({ current }: { current: Source }) {
  return (
    <Panel>
      <PagedRows
        path="/policy/versions"
        identify={({ version }) => version}
        empty={null}
        columns={[
          [
            t("Version"),
            ({ version }) => (
              <>
                {version} {version === current.version && <Tag value="current" />}
              </>
            ),
          ],
          [t("Time"), ({ time }) => <Time at={time} />],
          [t("By"), ({ by }) => <Name>{by}</Name>],
          [t("Note"), ({ note }) => note && <bdi>{note}</bdi>, "prose"],
          [
            t("Actions"),
            ({ version }) => (
              <>
                <Button
                  variant="subtle"
                  size="compact-xs"
                  onClick={() =>
                    openDialog({
                      title: t("Policy version {version}", { version }),
                      wide: true,
                      content: <Changes version={version} />,
                    })
                  }
                >
                  {t("Changes")}
                </Button>
                {version !== current.version && (
                  <Action
                    call="POST /policy/rollback"
                    label={t("Roll back")}
                    title={t("Roll back to version {version}", { version })}
                    look="row"
                    wide
                    about={<WayBack from={current} to={version} />}
                    submit={() =>
                      api
                        .POST("/policy/rollback", { body: { version }, headers: replacing(current.version) })
                        .catch(explainConflict)
                    }
                  />
                )}
              </>
            ),
            "actions",
          ],
        ]}
      />
    </Panel>
  );
}
