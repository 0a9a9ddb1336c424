import { formatNumber } from "../core/words.js";

/** What is not known is never shown as zero. */
export const UNKNOWN = "–";

export function formatHours(hours: number): string {
  return formatNumber(hours, Math.abs(hours) < 100 ? 2 : 0);
}

export function formatPercent(share: number | null): string {
  if (share === null) return UNKNOWN;
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/** A price per unit, which needs more digits than an amount does. */
export function formatRate(dollars: number | null): string {
  if (dollars === null) return UNKNOWN;
  const digits =
    dollars !== 0 && Math.abs(dollars) < 0.01 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 4 };
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}
