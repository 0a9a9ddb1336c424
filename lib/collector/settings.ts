import { groupBy } from "../core/collections.js";
import type { Counter } from "./counters.js";
import type { DcgmSettings } from "./dcgm/readings.js";
import type { LabelChoice } from "./labels.js";
import { isNeuronNode } from "./nodes.js";
import type { Warn } from "./observation.js";
import type { ExportedHour } from "./records.js";

/** What both sources are told. */
export interface SourceSettings extends LabelChoice {
  /** The longest silence of a source, in seconds, that still leaves an hour whole. */
  readonly maxGap: number;
  /** Absent when utilization is not wanted. */
  readonly dcgm?: DcgmSettings;
  readonly units?: readonly Counter[];
}

export function warnIfNoReadings(records: ExportedHour, settings: SourceSettings, warn: Warn): void {
  if (!settings.dcgm) return;
  const read = new Set(records.dcgm.map(({ node }) => node));
  for (const [isNeuron, nodes] of groupBy(records.nodes, isNeuronNode)) {
    if (nodes.some(({ node }) => read.has(node))) continue;
    warn(
      isNeuron ? "no-neuron-readings" : "no-readings",
      `There are no readings from ${isNeuron ? "neuron-monitor" : "dcgm-exporter"}. Cost and unheld GPUs are reported ` +
        "all the same, but not utilization, nor GPUs that are held and idle. Install it, or pass --no-dcgm.",
    );
  }
}
