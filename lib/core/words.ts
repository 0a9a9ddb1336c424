// Numbers, lists and dates as people read them. Every message and page takes them from here.

import { entry } from "./collections.js";

/** What is not known is never shown as zero. */
export const UNKNOWN = "–";

// `toLocaleString` makes a new formatter on each call, which costs fifty times as much as using one.
const numberFormats = new Map<number, Intl.NumberFormat>();

/** `1,234.5`, with no more than these decimals. */
export function formatNumber(value: number, maximumFractionDigits = 3): string {
  const make = (): Intl.NumberFormat => new Intl.NumberFormat("en-US", { maximumFractionDigits });
  return entry(numberFormats, maximumFractionDigits, make).format(value);
}

/** A measured quantity: `0.43`, `12.5` or `1,235`. */
export function roughNumber(quantity: number): string {
  return formatNumber(quantity, Math.abs(quantity) < 1 ? 2 : Math.abs(quantity) < 100 ? 1 : 0);
}

/** A quantity that someone wrote, such as a setting. */
export function exactNumber(quantity: number): string {
  return formatNumber(quantity, 4);
}

export function formatHours(hours: number): string {
  return formatNumber(hours, Math.abs(hours) < 100 ? 2 : 0);
}

/** `1 node`, `2.5 nodes` */
export function counted(quantity: number, noun: string, format = roughNumber): string {
  const figure = format(quantity);
  return `${figure} ${noun}${figure === "1" ? "" : "s"}`;
}

/** `42%` for 0.42. A share that is too small for the decimals is `<1%`, and never `0%`. */
export function formatPercent(share: number | null, decimals = 0): string {
  if (share === null) return UNKNOWN;
  const steps = Math.round(share * 100 * 10 ** decimals);
  return share > 0 && steps === 0
    ? `<${1 / 10 ** decimals}%`
    : `${formatNumber((steps || 0) / 10 ** decimals, decimals)}%`;
}

/** `+4.2%` for 0.042. */
export function signedPercent(change: number): string {
  return `${change > 0 ? "+" : ""}${(change * 100).toFixed(1)}%`;
}

/** A price per unit, which needs more digits than an amount does. */
export function formatRate(dollars: number | null): string {
  if (dollars === null) return UNKNOWN;
  const digits =
    dollars !== 0 && Math.abs(dollars) < 0.01 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 4 };
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

/** `a, b and c`; with more than `most` names, `a, b, c and 4 more`. */
export function listed(names: readonly string[], most = names.length): string {
  const shown = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** For a list within a sentence, of which three names are enough. */
export function listedBriefly(names: readonly string[]): string {
  return listed(names, 3);
}

export function capitalized(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Cuts a longer text to this many characters, the last of them an ellipsis. */
export function shortened(text: string, length: number): string {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

/** Makes a function that writes these parts of a UTC date, given as milliseconds or as ISO text. */
export function dateFormat(parts: Intl.DateTimeFormatOptions): (date: number | string) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (date) => {
    format ??= new Intl.DateTimeFormat("en-US", { ...parts, timeZone: "UTC" });
    return format.format(new Date(date));
  };
}
