import { ratio } from "../../core/collections.js";
import type { LedgerLine } from "./line.js";

/** Card time held, and how well it was used. Each signal has its own time, as any of them may be missing. */
export interface Use {
  gpuSeconds: number;
  readSeconds: number;
  usedSeconds: number;
  smReadSeconds: number;
  smSeconds: number;
  memoryReadSeconds: number;
  memorySeconds: number;
}

export function noUse(): Use {
  return {
    gpuSeconds: 0,
    readSeconds: 0,
    usedSeconds: 0,
    smReadSeconds: 0,
    smSeconds: 0,
    memoryReadSeconds: 0,
    memorySeconds: 0,
  };
}

/** Counts a `gpu` line. */
export function addLine(
  use: Use,
  { gpuSeconds, utilization, smActive, memoryUsedMib, memoryTotalMib }: LedgerLine,
): void {
  use.gpuSeconds += gpuSeconds;
  if (utilization !== null) {
    use.readSeconds += gpuSeconds;
    use.usedSeconds += gpuSeconds * utilization;
  }
  if (smActive !== null) {
    use.smReadSeconds += gpuSeconds;
    use.smSeconds += gpuSeconds * smActive;
  }
  if (memoryUsedMib !== null && memoryTotalMib) {
    use.memoryReadSeconds += gpuSeconds;
    use.memorySeconds += (gpuSeconds * memoryUsedMib) / memoryTotalMib;
  }
}

export function addUse(use: Use, more: Use): void {
  use.gpuSeconds += more.gpuSeconds;
  use.readSeconds += more.readSeconds;
  use.usedSeconds += more.usedSeconds;
  use.smReadSeconds += more.smReadSeconds;
  use.smSeconds += more.smSeconds;
  use.memoryReadSeconds += more.memoryReadSeconds;
  use.memorySeconds += more.memorySeconds;
}

export function sumUse(all: Iterable<Use>): Use {
  const use = noUse();
  for (const each of all) addUse(use, each);
  return use;
}

/** Means weighted by card time, from 0 to 1; null where there is no reading. */
export function meansOf(use: Use): {
  utilization: number | null;
  smActive: number | null;
  memoryUtilization: number | null;
} {
  return {
    utilization: ratio(use.usedSeconds, use.readSeconds),
    smActive: ratio(use.smSeconds, use.smReadSeconds),
    memoryUtilization: ratio(use.memorySeconds, use.memoryReadSeconds),
  };
}
