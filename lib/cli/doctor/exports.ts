// Decides whether each cluster's exports are recent and whole.

import { type Check, ok, problem, warning } from "../../checks/check.js";
import { observedHoursIn } from "../../collector/hour-files.js";
import { mapLimited } from "../../core/collections.js";
import { dayOf, formatMinute, HOUR, type Instant } from "../../core/time.js";
import type { ExportName } from "../../domain/usage/records.js";
import { exportedDays } from "../../store/export-keys.js";
import { exportingClusters, listExports } from "../../store/exports.js";
import type { ObjectStore } from "../../store/object-store.js";

const SILENT_SECONDS = 3 * HOUR;
const RECENT_DAYS = 2;

/** @param expected The clusters that ought to be exporting. By default, all that ever have. */
export async function checkExports(
  exports: ObjectStore,
  asOf: Instant,
  expected?: readonly string[],
): Promise<Check[]> {
  const clusters = [...new Set([...(await exportingClusters(exports)), ...(expected ?? [])])].sort();
  if (clusters.length === 0) {
    const mend =
      "Install the collector in each GPU cluster. For a deployment, list the cluster under `clusters` first.";
    return [problem("exports", `${exports.locate("")} holds no cluster's exports.`, mend)];
  }
  const checks = await mapLimited(clusters, 8, async (cluster) => {
    const days = (await exportedDays(exports, cluster)).filter((day) => day <= dayOf(asOf)).slice(-RECENT_DAYS);
    const files = await Promise.all(days.map((day) => listExports(exports, [cluster], day)));
    return checkCluster(cluster, files.flat(), asOf, expected?.includes(cluster) ?? true);
  });
  return checks.flat();
}

function checkCluster(cluster: string, files: readonly ExportName[], asOf: Instant, expected: boolean): Check[] {
  const observed = [...observedHoursIn(files)].filter((hour) => hour < asOf);
  const look = "Read the log of its collector's latest job, and check that the pod has the cluster's role.";
  if (observed.length === 0) {
    return [(expected ? problem : warning)("exports", `${cluster} has no hour with both nodes and pods.`, look)];
  }
  const [first, until] = [Math.min(...observed), Math.max(...observed) + HOUR];
  if (asOf - until > SILENT_SECONDS) {
    const message = `${cluster} has been silent since ${formatMinute(until)}.`;
    const retired = "The config does not list it. If it has been retired, there is nothing to do.";
    return [expected ? problem("exports", message, look) : warning("exports", message, retired)];
  }
  const checks = [ok("exports", `The exports of ${cluster} reach ${formatMinute(until)}.`)];
  const missing = (until - first) / HOUR - observed.length;
  if (missing > 0) {
    const message = `${cluster} lacks ${missing} of the hours since ${formatMinute(first)}; their cost is unobserved.`;
    checks.push(warning("export-gaps", message, "Fill them with `gpuledger collect --from TIME --until TIME`."));
  }
  if (!files.some((file) => file.kind === "dcgm")) {
    const message = `${cluster} exports no GPU readings, so its utilization is unknown and idle pods raise no alert.`;
    checks.push(
      warning(
        "readings",
        message,
        "Run dcgm-exporter, or neuron-monitor for Trainium and Inferentia, and have the cluster's Prometheus scrape it.",
      ),
    );
  }
  return checks;
}
