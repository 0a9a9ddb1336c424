import { at } from "../../core/collections.js";

/** Interpolated. There must be at least one value. */
export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below, above] = [at(sorted, Math.floor(position)), at(sorted, Math.ceil(position))];
  return below + (above - below) * (position % 1);
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}
