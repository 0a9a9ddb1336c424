import { isRecord } from "../../core/collections.js";
import { atLine, BadLine, MAX_LINE_CHARS, MAX_ROWS, TOO_MANY_ROWS } from "../../core/input/table.js";
import { BadValue } from "../../core/input/values.js";
import { HOUR, type Instant, type Interval } from "../../core/time.js";
import { FieldReader } from "./fields.js";
import type { RecordFormat } from "./records.js";

/**
 * The lines of a cluster's last file, with what they were read as. Most nodes and pods are written the same way
 * hour after hour, and finding a line here costs a fraction of parsing it.
 */
export interface LineMemory<T> {
  hour: Instant;
  lines: Map<string, { readonly record: T; readonly until: Instant }>;
}

export function emptyMemory<T>(): LineMemory<T> {
  return { hour: Number.NEGATIVE_INFINITY, lines: new Map() };
}

export function parseJsonLines<T extends Interval>(
  text: string,
  hour: Instant,
  format: RecordFormat<T>,
  memory?: LineMemory<T>,
): T[] {
  // JSON can hold a control character only as an escape, or outside ASCII.
  const isPlain = !text.includes("\\") && !text.includes("\u007f") && Buffer.byteLength(text) === text.length;
  const field = new FieldReader(hour, undefined, isPlain);
  const known = memory && memory.hour < hour ? memory.lines : undefined;
  const seen: LineMemory<T>["lines"] = new Map();
  const records: T[] = [];
  const separator = text.includes("\n") ? "\n" : "\r";
  for (let from = 0, line = 1; from < text.length; line++) {
    const found = text.indexOf(separator, from);
    const end = found < 0 ? text.length : found;
    if (end - from > MAX_LINE_CHARS) throw new BadLine(line, "the line is over the limit of 1 MiB");
    if (line > MAX_ROWS) throw new BadLine(line, TOO_MANY_ROWS);
    const json = text.slice(from, end).trim();
    from = end + 1;
    if (json === "") continue;
    const before = known?.get(json);
    if (before) {
      records.push({ ...before.record, start: hour, end: Math.min(before.until, hour + HOUR) });
      seen.set(json, before);
      continue;
    }
    try {
      const raw = parseLine(json);
      if (!isRecord(raw)) throw new BadValue("expected one JSON object on each line");
      const record = format.read(raw, field);
      records.push(record);
      if (memory && record.start < record.end) seen.set(json, { record, until: field.until(raw.end) });
    } catch (error) {
      throw atLine(line, error);
    }
  }
  if (memory) [memory.hour, memory.lines] = [hour, seen];
  return records;
}

function parseLine(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new BadValue("the line is not one whole JSON object");
  }
}
