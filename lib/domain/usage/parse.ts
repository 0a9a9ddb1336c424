import { decodeJsonText, decodeText } from "../../core/input/decode.js";
import { unpacked } from "../../core/input/gzip.js";
import { atLine, BadLine, findHeader, readRows } from "../../core/input/table.js";
import { squash } from "../../core/input/text.js";
import { decimalMarkOf } from "../../core/input/values.js";
import type { Interval } from "../../core/time.js";
import { FieldReader, mapOf } from "./fields.js";
import { type LineMemory, parseJsonLines } from "./json-lines.js";
import type { ExportName, RecordFormat } from "./records.js";

/** Unpacked. An hour of DCGM rows for 25,000 GPUs is about a tenth of this. */
export const MAX_EXPORT_BYTES = 128 * 2 ** 20;

/**
 * The records of one export file that fall within its hour, and those that need no time.
 *
 * @param memory Of the same cluster's earlier files of this kind.
 * @throws BadLine at the first thing that cannot be read: a part of a file would pass for a quiet hour.
 */
export function parseExport<T extends Interval>(
  bytes: Uint8Array,
  name: ExportName & { readonly key: string },
  format: RecordFormat<T>,
  memory?: LineMemory<T>,
): T[] {
  const text = textOf(bytes, name.key, name.isCsv ? decodeText : decodeJsonText);
  const records = name.isCsv ? parseCsv(text, name, format) : parseJsonLines(text, name.hour, format, memory);
  return records.filter((record) => record.end > record.start || format.isTimeless?.(record));
}

function textOf(bytes: Uint8Array, key: string, decode: typeof decodeText): string {
  try {
    return decode(unpacked(bytes, key, MAX_EXPORT_BYTES));
  } catch (error) {
    throw atLine(1, error);
  }
}

function parseCsv<T extends Interval>(text: string, name: ExportName, format: RecordFormat<T>): T[] {
  if (text.trim() === "") return [];
  const { lenient = [] } = format;
  const fields = new Map([...format.fields, ...lenient, "start", "end"].map((field) => [squash(field), field]));
  const header = findHeader(text, new Set(fields.keys()));
  const columns = (header?.names ?? [])
    .map((column, index) => ({
      index,
      field: fields.get(squash(column)),
      label: /^label[_ ](.+)$/i.exec(column)?.[1]?.trim(),
    }))
    .filter(({ field, label }) => field ?? label);
  const line = (header?.skip ?? 0) + 1;
  const missing = format.required.find((names) => !columns.some(({ field }) => field && names.includes(field)));
  if (!header || missing) throw new BadLine(line, `the header has no column ${missing?.join(" or ")}`);
  const strict = columns.map(({ field }) => field !== undefined && !lenient.includes(field));
  const repeated = columns.find(
    ({ field }, index) => strict[index] && columns.findIndex((c) => c.field === field) < index,
  );
  if (repeated) throw new BadLine(line, `the header has the column ${repeated.field} twice`);

  const rows = readRows(
    text,
    header,
    columns.map(({ index }) => index),
  );
  const mark = decimalMarkOf(rows.flatMap(({ cells }) => cells.filter((_, index) => strict[index])));
  const field = new FieldReader(name.hour, mark);
  return rows.map(({ line, cells }) => {
    const raw: Record<string, unknown> = {};
    const labels: [string, string][] = [];
    for (const [index, column] of columns.entries()) {
      const cell = cells[index];
      // Two cells that disagree make a list, which no field reads.
      if (cell && column.field) raw[column.field] = (raw[column.field] ?? cell) === cell ? cell : [];
      // A spreadsheet may have capitalized the header, and label keys are mostly lower-case.
      else if (cell && column.label) labels.push([column.label.toLowerCase(), cell], [column.label, cell]);
    }
    try {
      return format.read({ ...raw, labels: { ...mapOf(raw.labels, "labels"), ...Object.fromEntries(labels) } }, field);
    } catch (error) {
      throw atLine(line, error);
    }
  });
}
