import { type Instant, parseTime } from "../time.js";

/** A value that cannot be read. The reader adds the field and the line. */
export class BadValue extends Error {}

const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const COMMA_DECIMAL = /^[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+(e[+-]?\d+)?$/i;
const COMMA_GROUPS = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const DOT_GROUPS = /^[+-]?[1-9]\d{0,2}(\.\d{3})+$/;

/** Which mark a file uses for decimals, where its delimiter or other cells tell. */
export type DecimalMark = "." | "," | undefined;

/** The mark that the cells themselves prove, such as `0,5`. */
export function decimalMarkOf(cells: Iterable<string>): DecimalMark {
  let mark: DecimalMark;
  for (const cell of cells) {
    if (COMMA_DECIMAL.test(cell) && !COMMA_GROUPS.test(cell)) return ",";
    if (cell.includes(".") && (PLAIN.test(cell) || COMMA_GROUPS.test(cell)) && !DOT_GROUPS.test(cell)) mark = ".";
  }
  return mark;
}

/** Reads a number as people write it. `1,234` is refused unless the file shows which mark it uses. */
export function readNumber(written: string, mark: DecimalMark): number {
  const text = written.replace(/(?<=\d)[\s'’](?=\d{3}(?!\d))/g, "").replace("−", "-");
  if (DOT_GROUPS.test(text) && (mark === "," || !PLAIN.test(text))) return Number(text.replaceAll(".", ""));
  if (PLAIN.test(text)) return Number(text);
  const [decimal, grouped] = [COMMA_DECIMAL.test(text), COMMA_GROUPS.test(text)];
  if (decimal && grouped && mark === undefined) {
    throw new BadValue(`"${written}" could be a decimal or thousands; write numbers with a dot and no separators`);
  }
  if (grouped && (!decimal || mark === ".")) return Number(text.replaceAll(",", ""));
  if (decimal) return Number(text.replaceAll(".", "").replace(",", "."));
  throw new BadValue(`"${written.slice(0, 60)}" is not a number`);
}

/** Reads a time that starts with the year or names its month, or Unix time. Day and month are never guessed. */
export function readTime(value: unknown): Instant {
  const instant = typeof value === "string" ? (parseTime(value) ?? parseNamedMonth(value)) : undefined;
  if (instant !== undefined) return instant;
  const unix = typeof value === "string" || typeof value === "number" ? Number(value) : Number.NaN;
  if (unix >= 1e9 && unix < 1e10) return Math.floor(unix);
  if (unix >= 1e12 && unix < 1e13) return Math.floor(unix / 1000);
  throw new BadValue(`${JSON.stringify(value).slice(0, 60)} is not a year-first time such as 2026-10-17T09:30:00Z`);
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const DAY_THEN_NAME = /^(?<day>\d\d?)[ -](?<name>[a-z]{3,9})[ -](?<year>\d{4}),?(?<time> .*)?$/i;
const NAME_THEN_DAY = /^(?<name>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4}),?(?<time> .*)?$/i;

/** `2 Oct 2026`, `02-Oct-2026 09:30` or `October 2, 2026` */
function parseNamedMonth(text: string): Instant | undefined {
  const { day, name, year, time = "" } = (DAY_THEN_NAME.exec(text) ?? NAME_THEN_DAY.exec(text))?.groups ?? {};
  const month = MONTHS.findIndex((each) => name && each.startsWith(name.toLowerCase())) + 1;
  return month > 0 ? parseTime(`${year}-${month}-${day}${time}`) : undefined;
}
