import { Button } from "@mantine/core";
import { useGet } from "../api/queries";
import { t } from "../language";
import { Name, Time } from "../parts/cells";
import { SearchFilter } from "../parts/filters";
import { Page } from "../parts/Page";
import { Pager, usePaging } from "../parts/PagedRows";
import { Panel } from "../parts/Panel";
import { Rows } from "../parts/Rows";
import { Loaded } from "../parts/states";
import { setFilters, useFilters } from "../shell/location";

export function Audit() {
  // A search covers one stretch of the trail at a time, which `from` names.
  const { q, from } = useFilters();
  const paging = usePaging();
  const query = { q, from: (q && Number(from)) || undefined, offset: paging.offset, limit: paging.limit };
  const changes = useGet("/audit", { query }, { keep: true });
  const next = changes.data?.next;
  return (
    <Page
      title={t("Audit")}
      about={t("Who changed what, newest first")}
      actions={<SearchFilter label={t("Search")} resets="from" />}
    >
      <Panel>
        <Loaded query={changes}>
          {({ items, total }) => (
            <>
              <Rows
                rows={items}
                empty={q ? t("Nothing matches.") : t("The list is empty.")}
                columns={[
                  [t("Time"), (change) => <Time at={change.time} />],
                  [t("By"), (change) => <Name>{change.by}</Name>],
                  [t("Action"), (change) => <code>{change.action}</code>],
                  [t("Subject"), (change) => <Name>{change.target}</Name>],
                  [t("Detail"), (change) => change.detail && <bdi>{change.detail}</bdi>, "prose"],
                ]}
              />
              <Pager paging={paging} total={total} />
            </>
          )}
        </Loaded>
        {next ? (
          <Button variant="default" size="xs" mt="sm" onClick={() => setFilters({ from: String(next) })}>
            {t("Search older changes")}
          </Button>
        ) : null}
      </Panel>
    </Page>
  );
}
