// The server's values as people read them. The page adds nothing up.

import { own } from "../../core/collections.js";
import { amountOf, formatUsd, signedUsd } from "../../core/money.js";
import { formatMinute, formatMonth, isMonth, parseTime } from "../../core/time.js";
import { dateFormat, UNKNOWN } from "../../core/words.js";
import { KIND_NAMES } from "../../render/kinds.js";

export const usd = (amount: string | null | undefined): string =>
  amount == null ? UNKNOWN : formatUsd(amountOf(amount));
export const change = (amount: string): string => signedUsd(amountOf(amount));
export const isZero = (amount: string): boolean => amountOf(amount) === 0n;
export const minute = (time: string): string => formatMinute(parseTime(time) ?? 0);
export const shortDay = dateFormat({ month: "short", day: "numeric" });
export const longDay = dateFormat({ weekday: "short", month: "short", day: "numeric", year: "numeric" });
export const shortMonth = dateFormat({ month: "short", year: "numeric" });
export const periodLabel = (period: string): string => (isMonth(period) ? formatMonth(period) : period);

const COMPACT = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  notation: "compact",
  maximumSignificantDigits: 3,
});
/** For an axis. */
export const roughUsd = (dollars: number): string => COMPACT.format(dollars);

const DIMENSIONS = {
  costCenter: "Cost center",
  instanceType: "Instance type",
  purchaseOption: "Purchase option",
  unit: "Business unit",
  kind: "Kind of cost",
  model: "Hosted model",
  tokenKind: "Kind of token",
};

export function dimensionLabel(dimension: string): string {
  return (
    own(DIMENSIONS, dimension) ?? dimension.replace(/^label:/, "Label: ").replace(/^./, (first) => first.toUpperCase())
  );
}

export function valueLabel(dimension: string | null, value: string | null | undefined): string {
  if (value == null || value === "")
    return `No ${dimensionLabel(dimension ?? "value")
      .toLowerCase()
      .replace("label: ", "")}`;
  if (dimension === "kind") return own<string>(KIND_NAMES, value) ?? value;
  if (dimension === "month") return periodLabel(value);
  return dimension === "week" ? `Week of ${value}` : value;
}
