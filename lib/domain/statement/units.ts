import { entry, keyOf, sortedBy } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { atLine, BadLine, findHeader, readRows } from "../../core/input/table.js";
import { printable, squash } from "../../core/input/text.js";
import { BadValue, decimalMarkOf, readNumber, readTime } from "../../core/input/values.js";
import { isMonth, type Month, monthOf } from "../../core/time.js";
import { teamKey } from "../policy/fields.js";

/** A month's requests, tokens or other units of one product and consumer. */
export interface Units {
  /** Lower-cased, like `team` and `metric`. */
  readonly product: string;
  readonly team: string;
  readonly metric: string;
  quantity: number;
}

export interface TextFile {
  readonly place: string;
  readonly text: string;
}

const COLUMNS = ["date", "product", "team", "metric", "quantity"];
const MEND = `A units file is CSV with the columns ${COLUMNS.join(", ")}.`;
const MAX_QUANTITY = 1e18;

/**
 * Adds up a month's rows. A file whose rows are the same as another's counts once, as when it is pushed twice.
 *
 * @param teamOf Resolves a team's alias.
 */
export function unitsOf(files: readonly TextFile[], month: Month, teamOf: (name: string) => string): Units[] {
  const totals = new Map<string, Units>();
  const seen = new Set<string>();
  for (const file of files) {
    const rows = readUnits(file).filter((row) => row.month === month);
    const content = JSON.stringify(rows);
    if (seen.has(content)) continue;
    seen.add(content);
    for (const { product, team: written, metric, quantity } of rows) {
      const team = written && teamOf(written);
      entry(totals, keyOf(product, team, metric), () => ({ product, team, metric, quantity: 0 })).quantity += quantity;
    }
  }
  return sortedBy(totals, ([key]) => key).map(([, units]) => units);
}

function readUnits({ place, text }: TextFile): (Units & { date: string; month: Month })[] {
  if (text.trim() === "") return [];
  try {
    const header = findHeader(text, new Set(COLUMNS));
    const names = header?.names.map(squash) ?? [];
    const wrong = COLUMNS.find((column) => names.filter((name) => name === column).length !== 1);
    if (!header || wrong) throw new BadLine((header?.skip ?? 0) + 1, `the header needs one column named ${wrong}`);
    const rows = readRows(text, header);
    const mark = decimalMarkOf(rows.map(({ cells }) => cells[names.indexOf("quantity")] ?? ""));
    return rows.map(({ line, cells }) => {
      const [date = "", product = "", team = "", metric = "", written = ""] = COLUMNS.map((column) =>
        printable(cells[names.indexOf(column)] ?? ""),
      );
      try {
        if (!product || !metric) throw new BadValue(`${product ? "metric" : "product"} is empty`);
        const quantity = readNumber(written, mark ?? (header.delimiter === ";" ? "," : undefined));
        if (!(quantity >= 0 && quantity < MAX_QUANTITY))
          throw new BadValue(`the quantity ${written} is negative or too large`);
        const month = isMonth(date) ? date : monthOf(readTime(date));
        return { date, month, product: teamKey(product), team: teamKey(team), metric: teamKey(metric), quantity };
      } catch (error) {
        throw atLine(line, error);
      }
    });
  } catch (error) {
    throw error instanceof BadLine ? new InputError(`${place}, line ${error.line}`, `${error.message}.`, MEND) : error;
  }
}
