import { gunzipSync } from "node:zlib";
import { codeOf, messageOf } from "../../core/errors.js";
import { atLine, BadLine, findHeader, readRows } from "../../core/input/table.js";
import { decodeText, squash } from "../../core/input/text.js";
import { decimalMarkOf } from "../../core/input/values.js";
import type { Interval } from "../../core/time.js";
import { FieldReader, mapOf } from "./fields.js";
import { type LineMemory, parseJsonLines } from "./json-lines.js";
import type { ExportName } from "./layout.js";
import type { RecordFormat } from "./records.js";

/** Unpacked. An hour of DCGM rows for 25,000 GPUs is about a tenth of this. */
export const MAX_EXPORT_BYTES = 128 * 2 ** 20;
export const TOO_LARGE = "the file is over the limit of 128 MiB unpacked";

/**
 * The records of one export file that fall within its hour.
 *
 * @param memory Of the same cluster's earlier files of this kind.
 * @throws BadLine at the first thing that cannot be read: a part of a file would pass for a quiet hour.
 */
export function parseExport<T extends Interval>(
  bytes: Uint8Array,
  name: ExportName,
  format: RecordFormat<T>,
  memory?: LineMemory<T>,
): T[] {
  const text = decodeText(unpack(bytes));
  const records = name.isCsv ? parseCsv(text, name, format) : parseJsonLines(text, name.hour, format, memory);
  return records.filter((record) => record.end > record.start);
}

/** Goes by content, since browsers and sync tools unpack files without renaming them. */
function unpack(bytes: Uint8Array): Uint8Array {
  if (bytes[0] !== 0x1f) return bytes;
  try {
    // A gzip file ends with its unpacked size. One chunk that is a little larger needs no joining.
    const stated = bytes.subarray(-4).reduceRight((size, byte) => size * 256 + byte, 0);
    return gunzipSync(bytes, { maxOutputLength: MAX_EXPORT_BYTES, chunkSize: Math.min(stated + 2 ** 14, 2 ** 24) });
  } catch (error) {
    const tooLarge = codeOf(error) === "ERR_BUFFER_TOO_LARGE";
    throw new BadLine(1, tooLarge ? TOO_LARGE : `the gzip data is cut off or damaged (${messageOf(error)})`);
  }
}

function parseCsv<T extends Interval>(text: string, name: ExportName, format: RecordFormat<T>): T[] {
  if (text.trim() === "") return [];
  const fields = new Map([...format.fields, "start", "end"].map((field) => [squash(field), field]));
  const header = findHeader(text, new Set(fields.keys()));
  const columns = (header?.names ?? []).map((column) => ({
    field: fields.get(squash(column)),
    label: /^label[_ ](.+)$/i.exec(column)?.[1]?.trim(),
  }));
  const line = (header?.skip ?? 0) + 1;
  const missing = format.required.find((names) => !columns.some(({ field }) => field && names.includes(field)));
  if (!header || missing) throw new BadLine(line, `the header has no column ${missing?.join(" or ")}`);
  const repeated = columns.find(({ field }, index) => field && columns.findIndex((c) => c.field === field) < index);
  if (repeated) throw new BadLine(line, `the header has the column ${repeated.field} twice`);

  const rows = readRows(text, header);
  const mark = decimalMarkOf(rows.flatMap(({ cells }) => cells.filter((_, index) => columns[index]?.field)));
  const field = new FieldReader(name.hour, mark);
  return rows.map(({ line, cells }) => {
    const raw: Record<string, unknown> = {};
    const labels: [string, string][] = [];
    for (const [index, column] of columns.entries()) {
      const cell = cells[index];
      if (cell && column.field) raw[column.field] = cell;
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
