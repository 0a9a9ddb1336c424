import { entry, keyOf, sortedBy } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { atLine, BadLine, findHeader, readRows } from "../../core/input/table.js";
import { printable, squash } from "../../core/input/text.js";
import { BadValue, decimalMarkOf, readNumber, readTime } from "../../core/input/values.js";
import { type Instant, isMonth, type Month, monthOf, startOf } from "../../core/time.js";
import { teamKey } from "../policy/fields.js";

/** A month's requests, tokens or other units of one product and consumer. */
export interface Units {
  /** Lower-cased, like `team` and `metric`. */
  readonly product: string;
  readonly team: string;
  readonly metric: string;
  quantity: number;
  /** Set if one of its rows stands in two files that differ. */
  repeated?: true;
}

export interface TextFile {
  readonly place: string;
  readonly text: string;
  /** Set if a collector wrote it. Two clusters can count the same in an hour, and neither is a copy. */
  readonly cluster?: string;
}

const COLUMNS = ["date", "product", "team", "metric", "quantity"];
const MEND = `A units file is CSV with the columns ${COLUMNS.join(", ")}.`;
const MAX_QUANTITY = 1e18;

/**
 * Adds up a month's rows. A file with the same rows as another, in any order, counts once.
 *
 * @param teamOf Resolves a team's alias.
 */
export function unitsOf(files: readonly TextFile[], month: Month, teamOf: (name: string) => string): Units[] {
  const totals = new Map<string, Units>();
  const seenFiles = new Set<string>();
  const firstSeenIn = new Map<string, TextFile>();
  for (const file of files) {
    const rows = readUnits(file)
      .filter((row) => monthOf(row.time) === month)
      .map((row) => ({ ...row, team: row.team && teamOf(row.team) }));
    const textOf = (row: (typeof rows)[number]): string => keyOf(file.cluster, ...Object.values(row));
    const content = rows.map(textOf).sort().join("\n");
    if (seenFiles.has(content)) continue;
    seenFiles.add(content);
    for (const row of rows) {
      const { product, team, metric, quantity } = row;
      const units = entry(totals, keyOf(product, team, metric), (): Units => ({ product, team, metric, quantity: 0 }));
      units.quantity += quantity;
      if (quantity > 0 && entry(firstSeenIn, textOf(row), () => file) !== file) units.repeated = true;
    }
  }
  return sortedBy(totals, ([key]) => key).map(([, units]) => units);
}

function readUnits({ place, text }: TextFile): (Units & { time: Instant })[] {
  if (text.trim() === "") return [];
  try {
    const header = findHeader(text, new Set(COLUMNS));
    const names = header?.names.map(squash) ?? [];
    const wrong = COLUMNS.find((column) => names.filter((name) => name === column).length !== 1);
    if (!header || wrong) throw new BadLine((header?.skip ?? 0) + 1, `the header needs one column named ${wrong}`);
    const rows = readRows(
      text,
      header,
      COLUMNS.map((column) => names.indexOf(column)),
    );
    const mark = decimalMarkOf(rows.map(({ cells }) => cells.at(-1) ?? ""));
    return rows.map(({ line, cells }) => {
      const [date = "", product = "", team = "", metric = "", written = ""] = cells.map(printable);
      try {
        if (!product || !metric) throw new BadValue(`${product ? "metric" : "product"} is empty`);
        const quantity = readNumber(written, mark ?? (header.delimiter === ";" ? "," : undefined));
        if (!(quantity >= 0 && quantity < MAX_QUANTITY))
          throw new BadValue(`the quantity ${written} is negative or too large`);
        const time = isMonth(date) ? startOf(date) : readTime(date);
        return { time, product: teamKey(product), team: teamKey(team), metric: teamKey(metric), quantity };
      } catch (error) {
        throw atLine(line, error);
      }
    });
  } catch (error) {
    throw error instanceof BadLine ? new InputError(`${place}, line ${error.line}`, `${error.message}.`, MEND) : error;
  }
}
