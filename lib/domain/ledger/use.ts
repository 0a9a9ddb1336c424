import { isNeuronType } from "../../core/catalog.js";
import { ratio, total } from "../../core/collections.js";
import { addBusyTime, addHolding, type BusyTime, meanUtilization } from "../usage/busy.js";
import type { LedgerLine } from "./line.js";

/** Time on devices of any kind, and the part of it that was on Neuron devices. */
export interface DeviceTime {
  gpuSeconds: number;
  neuronSeconds: number;
}

type Typed = Pick<LedgerLine, "instanceType">;

export function neuronSecondsOf({ instanceType, gpuSeconds }: Typed & Pick<LedgerLine, "gpuSeconds">): number {
  return isNeuronType(instanceType) ? gpuSeconds : 0;
}

export function deviceTime<T extends Typed>(items: readonly T[], secondsOf: (item: T) => number): DeviceTime {
  const neuron = items.filter(({ instanceType }) => isNeuronType(instanceType));
  return { gpuSeconds: total(items, secondsOf), neuronSeconds: total(neuron, secondsOf) };
}

/** Card time held, and how well it was used. Each signal has its own time, as any of them may be missing. */
export interface Use extends BusyTime, DeviceTime {
  smReadSeconds: number;
  smSeconds: number;
  memoryReadSeconds: number;
  memorySeconds: number;
}

/** Written out, since an object that is made by a spread is much slower to make and to read. */
export function noUse(): Use {
  return {
    gpuSeconds: 0,
    readSeconds: 0,
    usedSeconds: 0,
    neuronSeconds: 0,
    smReadSeconds: 0,
    smSeconds: 0,
    memoryReadSeconds: 0,
    memorySeconds: 0,
  };
}

/** Counts a `gpu` line. */
export function addLine(use: Use, line: LedgerLine): void {
  const { gpuSeconds, utilization, smActive, memoryUsedMib, memoryTotalMib } = line;
  addHolding(use, gpuSeconds, utilization);
  use.neuronSeconds += neuronSecondsOf(line);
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
  addBusyTime(use, more);
  use.neuronSeconds += more.neuronSeconds;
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
export function meansOf(use: Use): Record<"utilization" | "smActive" | "memoryUtilization", number | null> {
  return {
    utilization: meanUtilization(use),
    smActive: ratio(use.smSeconds, use.smReadSeconds),
    memoryUtilization: ratio(use.memorySeconds, use.memoryReadSeconds),
  };
}
