// Decides which time a device's samples stand for, and averages them.

import { HOUR, type Instant, type Interval } from "../../core/time.js";
import { cut, union, without } from "../intervals.js";
import { DCGM_FIELDS, type DcgmField, type ExportedReading, rounded } from "../records.js";
import { DCGM_STEP, type SampleGrid } from "./readings.js";

/** A mean over the whole hour would hide thirty idle minutes. */
const WINDOW = HOUR / 2;
/** Prometheus itself takes a sample to stand for five minutes at most. */
const LONGEST_REACH_STEPS = 300 / DCGM_STEP;

/** The half hours in which a grid has samples, without the hidden times. */
export function windowsOf(grid: SampleGrid, hour: Interval, hidden: readonly Interval[] = []): Interval[] {
  return timeCoveredBy(grid, hour)
    .flatMap((reach) => without(reach, hidden))
    .flatMap((reach) => cut(reach, [hour.start + WINDOW]));
}

/** The time that a grid's samples stand for: one missed scrape is bridged, and a longer silence is not. */
export function timeCoveredBy(grid: SampleGrid, hour: Interval): Interval[] {
  const steps = grid.steps();
  const gaps = steps.slice(1).map((step, index) => step - (steps[index] ?? step));
  const usual = Math.min(gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? 1, LONGEST_REACH_STEPS);
  const bridged = Math.min(2 * usual + 1, LONGEST_REACH_STEPS);
  const instantOf = (step: number): Instant => hour.start + step * DCGM_STEP;
  return union(
    steps.map((step, index) => {
      const next = steps[index + 1] ?? HOUR / DCGM_STEP;
      return {
        start: index === 0 && step < bridged ? hour.start : instantOf(step),
        end: instantOf(next - step <= bridged ? next : step + usual),
      };
    }),
  );
}

type Means = Pick<ExportedReading, DcgmField | "samples">;

/** At each step, the first of a field's grids that has a reading gives it. */
export function meansOver(
  window: Interval,
  hour: Instant,
  gridsOf: (field: DcgmField) => readonly SampleGrid[],
): Means {
  const means: Partial<Record<DcgmField, number>> = {};
  let samples = 0;
  for (const field of DCGM_FIELDS) {
    const grids = gridsOf(field);
    let sum = 0;
    let count = 0;
    for (let step = Math.ceil((window.start - hour) / DCGM_STEP); hour + step * DCGM_STEP < window.end; step++) {
      const grid = grids.find((each) => each.get(field, step) >= 0);
      sum += grid?.get(field, step) ?? 0;
      count += grid ? 1 : 0;
    }
    if (count > 0) means[field] = rounded(sum / count, field.endsWith("_active") ? 5 : 2);
    samples = Math.max(samples, count);
  }
  return { ...means, samples };
}
