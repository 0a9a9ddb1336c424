// Keeps the hours of Trainium and Inferentia apart from those of GPUs, wherever they are shown.

import { isNeuronType } from "./catalog.js";
import { total } from "./collections.js";
import { counted, formatHours } from "./words.js";

export interface Hours {
  /** Of GPUs alone. */
  readonly gpuHours: number;
  /** Of Neuron devices. It is there only where it is not zero. */
  readonly neuronHours?: number;
}

export function neuronPart(neuronHours: number | undefined): Pick<Hours, "neuronHours"> {
  return neuronHours ? { neuronHours } : {};
}

/** For a share or an order, and never to be shown. */
export function allHours({ gpuHours, neuronHours = 0 }: Hours): number {
  return gpuHours + neuronHours;
}

export function hasHours(hours: Hours): boolean {
  return allHours(hours) > 0;
}

/** Those that were paid for and not seen held. */
export function otherHours(of: { readonly otherGpuHours: number; readonly otherNeuronHours?: number }): Hours {
  return { gpuHours: of.otherGpuHours, neuronHours: of.otherNeuronHours };
}

export function sumHours(all: readonly Hours[]): Hours {
  return { gpuHours: total(all, (each) => each.gpuHours), ...neuronPart(total(all, (each) => each.neuronHours ?? 0)) };
}

/** Under a heading of GPU-hours: `120`, `64 Neuron` or `120 + 64 Neuron`. */
export function hoursFigure({ gpuHours, neuronHours }: Hours, format = formatHours): string {
  if (!neuronHours) return format(gpuHours);
  return `${gpuHours > 0 ? `${format(gpuHours)} + ` : ""}${format(neuronHours)} Neuron`;
}

/** In a sentence: `120 GPU-hours and 64 Neuron device-hours`, or one of the two. */
export function hoursInWords({ gpuHours, neuronHours }: Hours, format = formatHours): string {
  const gpus = counted(gpuHours, "GPU-hour", format);
  if (!neuronHours) return gpus;
  return `${gpuHours > 0 ? `${gpus} and ` : ""}${counted(neuronHours, "Neuron device-hour", format)}`;
}

/** Counts of devices, as `hoursFigure` writes hours. @param neuron Those among `all`. */
export function devicesFigure(all: number, neuron: number | undefined, format: (count: number) => string): string {
  if (!neuron) return format(all);
  // Each count is rounded by itself, so less than a tenth of a GPU is none.
  return hoursFigure({ gpuHours: all - neuron < 0.1 ? 0 : all - neuron, neuronHours: neuron }, format);
}

/** What nodes of these types have, for a count that covers them all. */
export function deviceName(types: readonly (string | null | undefined)[]): string {
  if (!types.some(isNeuronType)) return "GPU";
  return types.every(isNeuronType) ? "Neuron device" : "accelerator";
}
