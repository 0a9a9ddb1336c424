import type { Counter } from "./counters.js";
import type { DcgmSettings } from "./dcgm/readings.js";
import type { LabelChoice } from "./labels.js";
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
  if (!settings.dcgm || records.nodes.length === 0 || records.dcgm.length > 0) return;
  warn(
    "no-readings",
    "There are no readings from dcgm-exporter. Cost and unheld GPUs are reported all the same, but not utilization, " +
      "nor GPUs that are held and idle. Install it, or pass --no-dcgm.",
  );
}
