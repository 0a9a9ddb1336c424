import type { ComponentChildren } from "preact";
import { type Hours, hasHours, hoursFigure } from "../../../core/devices.js";
import { formatPercent } from "../../../core/words.js";
import { usd } from "../format.js";
import { useGoTo } from "../place.js";
import { Unknown } from "./layout.js";

export interface Column<Row> {
  readonly title: string;
  cell(row: Row): ComponentChildren;
  readonly isFigure?: boolean;
  /** It is left out on a phone. */
  readonly isExtra?: boolean;
  readonly foot?: ComponentChildren;
  readonly sort?: { readonly path: string; readonly now?: "ascending" | "descending" };
}

interface TableProps<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly columns: readonly (Column<NoInfer<Row>> | false)[];
  /** Where a row leads. Its first cell becomes the link, and a click anywhere else in it does the same. */
  pathOf?(row: NoInfer<Row>): string | undefined;
}

export function Table<Row>({ label, rows, pathOf, ...props }: TableProps<Row>) {
  const goTo = useGoTo();
  const columns = props.columns.filter((each) => each !== false);
  const classOf = ({ isFigure, isExtra }: Column<Row>): string =>
    `${isFigure ? "number" : ""} ${isExtra ? "extra" : ""}`;
  const follow = (path: string | undefined) => (event: MouseEvent) => {
    const isOnControl = event.target instanceof Element && event.target.closest("a, button");
    if (path && !isOnControl && getSelection()?.isCollapsed) goTo(path);
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that is wider than the screen must scroll by keyboard
    <section class="scrolls" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" class={classOf(column)} aria-sort={column.sort?.now}>
                {column.sort ? <a href={column.sort.path}>{column.title}</a> : column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => {
            const path = pathOf?.(row);
            return (
              <tr key={index} class={path && "leads"} onClick={follow(path)}>
                {columns.map((column, place) => (
                  <td key={column.title} class={classOf(column)}>
                    {place === 0 && path ? <a href={path}>{column.cell(row)}</a> : column.cell(row)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
        {columns.some(({ foot }) => foot) && (
          <tfoot>
            <tr>
              {columns.map((column) => (
                <td key={column.title} class={classOf(column)}>
                  {column.foot}
                </td>
              ))}
            </tr>
          </tfoot>
        )}
      </table>
    </section>
  );
}

interface Held extends Hours {
  readonly utilization: number | null;
}

/** Empty where no GPU was held, which is not the same as held with no reading. */
export function utilizationCell({ utilization, ...hours }: Held): ComponentChildren {
  if (!hasHours(hours)) return "";
  return utilization === null ? <Unknown>Not measured</Unknown> : formatPercent(utilization);
}

export const HOURS: Column<Held> = {
  ...{ title: "GPU-hours", isFigure: true, isExtra: true },
  cell: (row) => (hasHours(row) ? hoursFigure(row) : ""),
};
export const USED: Column<Held> = { title: "Used", isFigure: true, cell: utilizationCell };
export const COST: Column<{ readonly cost: string }> = { title: "Cost", isFigure: true, cell: ({ cost }) => usd(cost) };

/** A name, with what it is part of in small type under it. */
export function Named({
  name,
  within,
}: {
  name: string | null | undefined;
  within: readonly (string | null | undefined | false)[];
}) {
  return (
    <>
      {name}
      <small>{within.filter(Boolean).join(" · ")}</small>
    </>
  );
}
