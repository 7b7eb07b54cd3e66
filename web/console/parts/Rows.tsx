import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { Empty } from "./states";

/** Prose wraps and takes the room that is left; other cells stay on one line. */
export type Column<T> = [title: string, cell: (row: T) => ReactNode, kind?: "number" | "prose" | "actions"];

export interface RowsProps<T> {
  columns: Column<T>[];
  empty: ReactNode;
  /** Needed where rows hold buttons, so that a refresh cannot move the focus to another row's. */
  identify?: (row: T) => string | number | undefined;
  marked?: (row: T) => boolean;
}

export function Rows<T>({ rows, columns, empty, identify, marked }: RowsProps<T> & { rows: readonly T[] }) {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <div className="rows">
      <Table highlightOnHover verticalSpacing={7}>
        <Table.Thead>
          <Table.Tr>
            {columns.map(([title, , kind]) => (
              <Table.Th key={title} scope="col" data-kind={kind}>
                {kind === "actions" ? <VisuallyHidden>{title}</VisuallyHidden> : title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={identify?.(row) ?? index} data-marked={marked?.(row) || undefined}>
              {columns.map(([title, cell, kind]) => (
                <Table.Td key={title} data-kind={kind} data-title={title}>
                  {cell(row) ?? <span className="quiet absent">–</span>}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}
