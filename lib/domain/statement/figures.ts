import { type Hours, neuronPart } from "../../core/devices.js";
import type { Money } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { ratePerGpuHour } from "../ledger/line.js";
import type { DeviceTime } from "../ledger/use.js";

/** Drops the noise that adding floats leaves, so that JSON shows 4380 and not 4379.999999999. */
export function tidy(figure: number): number;
export function tidy(figure: number | null): number | null;
export function tidy(figure: number | null): number | null {
  return figure === null ? null : Number(figure.toFixed(6));
}

function gpuHours(gpuSeconds: number): number {
  return tidy(gpuSeconds / HOUR);
}

export function hoursOf({ gpuSeconds, neuronSeconds }: DeviceTime): Hours {
  return { gpuHours: gpuHours(Math.max(0, gpuSeconds - neuronSeconds)), ...neuronPart(gpuHours(neuronSeconds)) };
}

/** Dollars for an hour of one GPU, or of one Neuron device. A mix of the two has no such rate. */
export function meanRate(cost: Money, time: DeviceTime): number | null {
  const hours = hoursOf(time);
  return hours.neuronHours && hours.gpuHours > 0 ? null : ratePerGpuHour(cost, time.gpuSeconds);
}
