import { entry, isRecord } from "../../core/collections.js";
import { printable } from "../../core/input/text.js";
import { BadValue, type DecimalMark, readNumber, readTime } from "../../core/input/values.js";
import { HOUR, type Instant } from "../../core/time.js";
import type { Labels } from "../policy/labels.js";
import { parseQuantity } from "./quantity.js";

const MAX_NAME_CHARS = 1024;
const NONE: Readonly<Record<string, never>> = Object.freeze({});

export type Quantities = Readonly<Record<string, number>>;
export type Read<T> = (reader: FieldReader, value: unknown, field: string) => T | null;
export type RawRecord = Readonly<Record<string, unknown>>;

/**
 * Reads the fields of one file's records, from JSON or from CSV cells. It stands in for a zod schema because a
 * large fleet's month has tens of millions of records.
 */
export class FieldReader {
  readonly #times = new Map<unknown, Instant>();
  #ignored: string | null = null;
  readonly #lastTimes: Record<"start" | "end", { value?: unknown; instant?: Instant }> = { start: {}, end: {} };

  /** @param isPlain Whether the file is known to hold no control character, which saves looking at each name. */
  constructor(
    private readonly hour: Instant,
    private readonly mark: DecimalMark,
    private readonly isPlain = false,
  ) {}

  /** Clipped to the hour. */
  start(value: unknown): Instant {
    return this.#clip(this.#time(value, "start") ?? this.hour);
  }

  end(value: unknown): Instant {
    return this.#clip(this.until(value));
  }

  /** The end, not clipped. */
  until(value: unknown): Instant {
    return this.#time(value, "end") ?? Number.POSITIVE_INFINITY;
  }

  name(value: unknown, field: string): string {
    const name = this.optionalName(value, field);
    if (name === null) throw new BadValue(`${field} is missing`);
    return name;
  }

  optionalName(value: unknown, field: string): string | null {
    if (value === undefined || value === null) return null;
    if (typeof value === "number" || typeof value === "boolean") return String(value);
    if (typeof value !== "string") throw new BadValue(`${field} is not text`);
    if (value.length > MAX_NAME_CHARS) throw new BadValue(`${field} is over ${MAX_NAME_CHARS} characters`);
    return (this.isPlain ? value.trim() : printable(value.trim())) || null;
  }

  /** A number of GPUs. */
  count(value: unknown, field: string): number | null {
    if (value === undefined || value === null || value === "") return null;
    const count = typeof value === "string" ? inField(field, () => readNumber(value, this.mark)) : value;
    if (typeof count !== "number" || !(count >= 0 && count <= 1e6)) {
      throw new BadValue(`${field} is not a number from 0 to a million`);
    }
    return count;
  }

  /** DCGM reports faults as huge numbers, so a value out of range is no reading, and is never clamped. */
  reading(value: unknown, field: string, most: number): number | null {
    const reading = typeof value === "string" ? this.#writtenReading(value, field, most) : value;
    return typeof reading === "number" && reading >= 0 && reading <= most ? reading : null;
  }

  /** Reads a field that another exporter may use for something else. What cannot be read costs the field, not the file. */
  ifReadable<T>(value: unknown, field: string, read: Read<T>): T | null {
    if (value === undefined) return null;
    try {
      return read(this, value, field);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      this.#ignored ??= field;
      return null;
    }
  }

  /** The first field that `ifReadable` has left out since this was last asked. */
  takeIgnored(): string | null {
    const field = this.#ignored;
    this.#ignored = null;
    return field;
  }

  labels(value: unknown, field: string): Labels {
    const map = mapOf(value, field);
    if (isTidy(map, this.isPlain)) return map;
    return Object.fromEntries(
      Object.entries(map).map(([key, each]) => [key, this.optionalName(each, `${field}.${key.slice(0, 80)}`) ?? ""]),
    );
  }

  quantities(value: unknown, field: string): Quantities {
    const map = mapOf(value, field);
    const quantities: Record<string, number> = {};
    for (const resource in map) {
      const written = map[resource];
      if (written === null) continue;
      const quantity = typeof written === "string" ? parseQuantity(written) : written;
      if (typeof quantity !== "number" || !(quantity >= 0 && quantity <= 2 ** 63)) {
        throw new BadValue(`${field}.${resource.slice(0, 80)} is not a Kubernetes quantity such as 2, 500m or 16Gi`);
      }
      quantities[this.isPlain ? resource : printable(resource)] = quantity;
    }
    return quantities;
  }

  #time(value: unknown, field: "start" | "end"): Instant | undefined {
    if (value === undefined || value === null || value === "") return undefined;
    const last = this.#lastTimes[field];
    if (last.value !== value) {
      last.instant = entry(this.#times, value, () => inField(field, () => readTime(value)));
      last.value = value;
    }
    return last.instant;
  }

  /** Text with no digit, such as N/A, is no reading. */
  #writtenReading(text: string, field: string, most: number): number | null {
    if (!/\d/.test(text)) return null;
    const reading = inField(field, () => readNumber(text.replace(/%$/, "").trim(), this.mark));
    return most === 1 && text.endsWith("%") ? reading / 100 : reading;
  }

  #clip(instant: Instant): Instant {
    return Math.min(Math.max(instant, this.hour), this.hour + HOUR);
  }
}

export function mapOf(value: unknown, field: string): RawRecord {
  if (isRecord(value)) return value;
  if (value === undefined || value === null || value === "") return NONE;
  try {
    const parsed: unknown = typeof value === "string" ? JSON.parse(value) : undefined;
    if (isRecord(parsed)) return parsed;
  } catch {
    // Reported below, with what is expected.
  }
  throw new BadValue(`${field} is not a JSON object`);
}

function isTidy(map: RawRecord, isPlain: boolean): map is Labels {
  for (const key in map) {
    const value = map[key];
    if (typeof value !== "string" || value.length > MAX_NAME_CHARS || value.charCodeAt(0) <= 32) return false;
    if (!isPlain && printable(value.trim()) !== value) return false;
  }
  return true;
}

function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof BadValue ? new BadValue(`${field}: ${error.message}`) : error;
  }
}
