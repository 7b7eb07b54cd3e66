import { Group, Pagination, Text } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { useGet } from "../api/queries";
import type { Item, ListPath, Params } from "../api/types";
import { t } from "../language";
import { count } from "../language/numbers";
import { setFilters, useFilters } from "../shell/location";
import { Rows, type RowsProps } from "./Rows";
import { Loaded } from "./states";

/** The page that the URL asks for. `filter` must end in "page". */
export function usePaging(filter = "page", limit = 25) {
  const page = Math.max(Number.parseInt(useFilters()[filter] ?? "", 10) || 1, 1);
  return { filter, limit, offset: (page - 1) * limit };
}

export function Pager({ paging, total }: { paging: ReturnType<typeof usePaging>; total: number }) {
  const { filter, limit, offset } = paging;
  const pages = Math.max(Math.ceil(total / limit), 1);
  const page = offset / limit + 1;
  useEffect(() => {
    if (page > pages) setFilters({ [filter]: String(pages) });
  }, [filter, page, pages]);
  if (pages === 1) return null;
  const range = { from: count(offset + 1), to: count(Math.min(offset + limit, total)), total: count(total) };
  return (
    <Group justify="space-between" mt="sm">
      <Text size="xs" c="dimmed">
        {t("{from}–{to} of {total}", range)}
      </Text>
      <Pagination
        size="sm"
        total={pages}
        value={page}
        onChange={(next) => setFilters({ [filter]: String(next) })}
        getControlProps={(control) => ({ "aria-label": control === "next" ? t("Next page") : t("Previous page") })}
      />
    </Group>
  );
}

interface Pages<T> extends RowsProps<T> {
  pageFilter?: string;
  limit?: number;
}

interface PagedProps<Path extends ListPath> extends Pages<Item<Path>> {
  path: Path;
  params?: Params<Path>;
  /** The greatest offset that the endpoint takes. */
  deepest?: number;
  every?: number;
}

/** A list that the server pages. */
export function PagedRows<Path extends ListPath>(props: PagedProps<Path>) {
  const { path, params, pageFilter, limit, deepest = Infinity, every, ...rows } = props;
  const paging = usePaging(pageFilter, limit);
  const given = params as { query?: object } | undefined;
  const paged = { ...given, query: { ...given?.query, offset: paging.offset, limit: paging.limit } };
  const list = useGet(path, paged as Params<Path>, { every, keep: true });
  return (
    <Loaded query={list as UseQueryResult<{ items: Item<Path>[]; total: number }>}>
      {({ items, total }) => (
        <>
          <Rows rows={items} {...rows} />
          <Pager paging={paging} total={Math.min(total, deepest)} />
        </>
      )}
    </Loaded>
  );
}

/** Pages a list that comes whole. */
export function WholeRows<T>({ rows, pageFilter, limit, ...rest }: Pages<T> & { rows: readonly T[] }) {
  const paging = usePaging(pageFilter, limit);
  return (
    <>
      <Rows rows={rows.slice(paging.offset, paging.offset + paging.limit)} {...rest} />
      <Pager paging={paging} total={rows.length} />
    </>
  );
}
