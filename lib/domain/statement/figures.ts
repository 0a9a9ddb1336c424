import { HOUR } from "../../core/time.js";

/** Drops the noise that adding floats leaves, so that JSON shows 4380 and not 4379.999999999. */
export function tidy(figure: number): number;
export function tidy(figure: number | null): number | null;
export function tidy(figure: number | null): number | null {
  return figure === null ? null : Number(figure.toFixed(6));
}

export function gpuHours(gpuSeconds: number): number {
  return tidy(gpuSeconds / HOUR);
}
