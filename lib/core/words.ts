import { entry } from "./collections.js";

// `toLocaleString` makes a new formatter on each call, which costs fifty times as much as using one.
const numberFormats = new Map<number, Intl.NumberFormat>();

/** `1,234.5`, with no more than these decimals. */
export function formatNumber(value: number, maximumFractionDigits = 3): string {
  const make = (): Intl.NumberFormat => new Intl.NumberFormat("en-US", { maximumFractionDigits });
  return entry(numberFormats, maximumFractionDigits, make).format(value);
}

/** Makes a function that writes these parts of a UTC date, given as milliseconds or as ISO text. */
export function dateFormat(parts: Intl.DateTimeFormatOptions): (date: number | string) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (date) => {
    format ??= new Intl.DateTimeFormat("en-US", { ...parts, timeZone: "UTC" });
    return format.format(new Date(date));
  };
}
