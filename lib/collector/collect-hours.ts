import { InputError, messageOf } from "../core/errors.js";
import type { Instant } from "../core/time.js";
import { type ClusterExports, encodeHour } from "./hour-files.js";
import type { HoursWanted } from "./hours-wanted.js";
import { EndpointDown } from "./http.js";
import { Unobserved } from "./observation.js";
import type { Outcome, Progress } from "./progress.js";
import type { ExportedHour } from "./records.js";

/** Collects the newest hour first, which alerts are waiting for. One bad hour does not hold up the rest. */
export async function collectHours(
  { hours, skipExisting }: HoursWanted,
  read: (hour: Instant) => Promise<ExportedHour>,
  exports: ClusterExports,
  progress: Progress,
): Promise<void> {
  const present = skipExisting ? await exports.observedHours(hours[0] ?? 0, hours.at(-1) ?? -1) : new Set();
  let stopped: Outcome | undefined;
  const collect = async (hour: Instant): Promise<Outcome> => {
    try {
      const files = encodeHour(hour, await read(hour));
      await exports.write(files);
      return { status: "written", records: files.counts };
    } catch (error) {
      if (error instanceof InputError) throw error;
      const status = error instanceof Unobserved ? "unobserved" : "failed";
      const outcome = { status, reason: messageOf(error) } as const;
      if (error instanceof EndpointDown) stopped = outcome;
      return outcome;
    }
  };
  for (const hour of hours.toReversed()) {
    progress.add(hour, present.has(hour) ? { status: "present" } : (stopped ?? (await collect(hour))));
  }
}
