import { remembered } from "../../core/collections.js";
import { formatExact, isMoney } from "../../core/money.js";
import { formatTime } from "../../core/time.js";
import { billDetail } from "../../domain/bill/priced-hour.js";
import { FIELD_READERS, LEDGER_COLUMNS } from "../../domain/ledger/columns.js";
import type { LedgerLine } from "../../domain/ledger/line.js";
import { csvRow, numberCell, textCell } from "./csv.js";
import { type Cell, varying } from "./line-rows.js";

export const LEDGER_HEADER = csvRow(LEDGER_COLUMNS.map(({ name }) => name));

export const timeCell = remembered(formatTime);

/** The Parquet ledger's own columns. Amounts keep all ten decimals, so that they add up to the statement. */
export const LEDGER_CELLS = LEDGER_COLUMNS.map(({ field, type }): Cell<{ readonly line: LedgerLine }> => {
  const read = FIELD_READERS[field];
  const write = (value: LedgerLine[typeof field]): string => {
    if (isMoney(value)) return formatExact(value);
    if (typeof value !== "number") return textCell(value);
    return type === "timestamp" ? timeCell(value) : numberCell(value);
  };
  return type === "string" ? ({ line }) => write(read(line)) : varying(({ line }) => read(line), write);
});

/** The line as its team may see it: an allowance's detail would tell the central budget the other teams' names. */
export function asSeenByTeam(line: LedgerLine): LedgerLine {
  return line.kind === "allowance" && line.cost > 0n ? { ...line, detail: billDetail("allowance") } : line;
}
