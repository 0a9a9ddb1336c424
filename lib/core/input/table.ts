import { CsvError, parse } from "csv-parse/sync";
import { squash } from "./text.js";
import { BadValue } from "./values.js";

export const MAX_LINE_CHARS = 2 ** 20;
export const MAX_ROWS = 500_000;
export const TOO_MANY_ROWS = "the file is over the limit of 500,000 lines";
const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 20;

/** Something wrong at one line of a text file. The caller knows which file, and what follows from it. */
export class BadLine extends Error {
  constructor(
    readonly line: number,
    problem: string,
  ) {
    super(problem);
  }
}

/** Places a bad value at its line. Any other error passes as it is. */
export function atLine(line: number, error: unknown): unknown {
  return error instanceof BadValue ? new BadLine(line, error.message) : error;
}

export interface Header {
  /** How many lines stand above the header, such as a title. */
  readonly skip: number;
  readonly delimiter: string;
  readonly names: readonly string[];
}

export interface TableRow {
  readonly line: number;
  /** Trimmed: those of the columns that were asked for, in that order. */
  readonly cells: readonly string[];
}

/** Finds the line and delimiter that give the most known column names. `known` holds squashed names. */
export function findHeader(text: string, known: ReadonlySet<string>): Header | undefined {
  let best: Header | undefined;
  let most = 0;
  const lines = text.slice(0, MAX_LINE_CHARS).split(/\r\n|\n|\r/, MAX_TITLE_LINES);
  for (const [skip, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const names = line.split(delimiter).map((name) =>
        name
          .trim()
          .replace(/^"(.*)"$/, "$1")
          .trim(),
      );
      const hits = new Set(names.map(squash).filter((name) => known.has(name))).size;
      if (hits > most) [best, most] = [{ skip, delimiter, names: withoutPadding(names) }, hits];
    }
  }
  return best;
}

/** A spreadsheet can pad every row with thousands of empty cells. */
function withoutPadding(cells: readonly string[]): string[] {
  return cells.slice(0, cells.findLastIndex((cell) => cell.trim() !== "") + 1);
}

/** Some columns of the rows under a header, without empty rows and repeats of the header. */
export function readRows(text: string, header: Header, columns: readonly number[]): TableRow[] {
  const { names, delimiter, skip } = header;
  const rows: TableRow[] = [];
  const take = (record: string[], line: number): void => {
    if (line > MAX_ROWS) throw new BadLine(line, TOO_MANY_ROWS);
    const cells = withoutPadding(record).map((cell) => cell.trim());
    if (cells.length === 0 || names.every((name, index) => name === cells[index])) return;
    if (record.length < names.length || cells.length > names.length) {
      const count = record.length < names.length ? record.length : cells.length;
      throw new BadLine(line, `the row has ${count} cells where the header has ${names.length}`);
    }
    rows.push({ line, cells: columns.map((index) => cells[index] ?? "") });
  };
  const above = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\n|\\r|$)){${skip + 1}}`).exec(text)?.[0] ?? "";
  try {
    parse(text.slice(above.length), {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      ltrim: delimiter !== "\t",
      max_record_size: MAX_LINE_CHARS,
      on_record(record, { lines }) {
        take(record, lines + skip + 1);
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new BadLine(Number(error.lines) + skip + 1, `this is not valid CSV (${error.message.split(":")[0]})`);
  }
  return rows;
}
