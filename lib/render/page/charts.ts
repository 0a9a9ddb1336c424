import { nice, ticks } from "d3-array";
import { at, total } from "../../core/collections.js";
import type { Day } from "../../core/time.js";
import { dateFormat, formatPercent } from "../../core/words.js";
import type { AxisLabel, Chart, Mark, Swatch } from "./page.js";

/** `Oct 17` */
export const shortDay = dateFormat({ month: "short", day: "numeric" });

/** Neighbours differ in lightness as well as hue, for readers who are colour-blind and for printing in grey. */
export const SERIES_COLORS = ["#1f4e8c", "#56a8dc", "#17795e", "#8fd0b0", "#7a4fa3", "#d49ac8", "#8c6d46"];
export const COLORS = {
  used: "#1f4e8c",
  held: "#9cc2e8",
  reserved: "#7a4fa3",
  idle: "#eea63a",
  unavailable: "#b3372f",
  unknown: "#b9c0ca",
  others: "#66727f",
  nothing: "#f4f6f9",
} as const;

export const BLUES = ["#dbe9f7", "#a9cbec", "#6ba3d9", "#3572b5", "#173f75"];
export const AMBERS = ["#fdf0d5", "#f9d590", "#eea63a", "#c9740f", "#874606"];

export interface Series extends Swatch {
  /** Dollars in each period. */
  readonly values: readonly number[];
}

const BAR_WIDTH = 0.76;
const USD = { style: "currency", currency: "USD" } as const;
const DOLLARS = new Intl.NumberFormat("en-US", USD);
const COMPACT_DOLLARS = new Intl.NumberFormat("en-US", { ...USD, notation: "compact", maximumSignificantDigits: 3 });

export function dailyBars(title: string, days: readonly Day[], all: readonly Series[]): Chart | undefined {
  const chart = stackedBars(title, days, all);
  return chart && { ...chart, xLabels: dayLabels(days) };
}

/** A bar of dollars for each period. Undefined if there is nothing above zero to draw. */
export function stackedBars(
  title: string,
  periods: readonly string[],
  all: readonly Series[],
  labelEvery = 1,
): Chart | undefined {
  const series = all.filter(({ values }) => values.some((value) => value > 0));
  const heightOf = (some: readonly Series[], index: number): number =>
    total(some, ({ values }) => Math.max(0, at(values, index)));
  if (series.length === 0) return undefined;
  const [, top] = nice(0, Math.max(...periods.map((_, index) => heightOf(series, index))), 4);
  const marks = series.flatMap(({ label, color, values }, level) =>
    periods.map((period, index) => ({
      x: (index + (1 - BAR_WIDTH) / 2) / periods.length,
      y: 1 - heightOf(series.slice(0, level + 1), index) / top,
      width: BAR_WIDTH / periods.length,
      height: at(values, index) / top,
      color,
      label: `${period}, ${label}: ${DOLLARS.format(at(values, index))}`,
    })),
  );
  return {
    type: "chart",
    title,
    height: 190,
    marks: marks.filter((mark) => mark.height > 0),
    xLabels: axisLabels(periods, labelEvery),
    yLabels: ticks(0, top, 4).map((value) => ({ at: 1 - value / top, text: COMPACT_DOLLARS.format(value) })),
    ruled: true,
    legend: series.map(({ label, color }) => ({ label, color })),
  };
}

/** A share from 0 to 1; null where it is not known, and undefined where there was nothing to measure. */
export type Heat = number | null | undefined;

export interface HeatMap {
  readonly title: string;
  readonly days: readonly Day[];
  readonly rows: readonly { readonly label: string; readonly shares: readonly Heat[] }[];
  readonly ramp: readonly string[];
  /** What an empty cell means. */
  readonly nothing: string;
  /** Labels every so many rows, and draws them thinner. */
  readonly labelEvery?: number;
}

/** Undefined if no share is known. */
export function heatMap({ title, days, rows, ramp, nothing, labelEvery = 1 }: HeatMap): Chart | undefined {
  if (!rows.some(({ shares }) => shares.some((share) => typeof share === "number"))) return undefined;
  const steps = ramp.map((color, step) => ({
    color,
    label: `${(step * 100) / ramp.length}–${((step + 1) * 100) / ramp.length}%`,
  }));
  const unknown = { color: COLORS.unknown, label: "No reading" };
  const empty = { color: COLORS.nothing, label: nothing };
  const swatchOf = (share: Heat): Swatch => {
    if (typeof share !== "number") return share === null ? unknown : empty;
    const step = Math.min(ramp.length - 1, Math.floor(share * ramp.length + 1e-9));
    return { color: at(ramp, step), label: formatPercent(share) };
  };
  const marks = rows.flatMap(({ label, shares }, row) =>
    days.map((day, column): Mark => {
      const swatch = swatchOf(shares[column]);
      return {
        x: (column + 0.04) / days.length,
        y: (row + 0.06) / rows.length,
        width: 0.92 / days.length,
        height: 0.88 / rows.length,
        color: swatch.color,
        label: `${day}, ${label}: ${swatch.label}`,
      };
    }),
  );
  return {
    type: "chart",
    title,
    height: rows.length * (labelEvery > 1 ? 8 : 20),
    marks,
    xLabels: dayLabels(days),
    yLabels: rows.flatMap(({ label }, row) => (row % labelEvery ? [] : { at: (row + 0.5) / rows.length, text: label })),
    ruled: false,
    legend: [...steps, ...[unknown, empty].filter(({ color }) => marks.some((mark) => mark.color === color))],
  };
}

function dayLabels(days: readonly Day[]): AxisLabel[] {
  return axisLabels(days.map(shortDay), 7);
}

function axisLabels(names: readonly string[], every: number): AxisLabel[] {
  return names.flatMap((text, index) => (index % every ? [] : { at: (index + 0.5) / names.length, text }));
}
