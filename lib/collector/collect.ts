import { clock } from "../adapters/clock.js";
import { openStore } from "../adapters/open-store.js";
import { InputError, Refusal } from "../core/errors.js";
import { formatMinute, HOUR, hourStart, type Instant, MINUTE } from "../core/time.js";
import { counted } from "../core/words.js";
import { collectHours } from "./collect-hours.js";
import { DEFAULT_METRICS } from "./dcgm/readings.js";
import { kubernetesEndpoint, prometheusSource } from "./endpoints.js";
import { ClusterExports } from "./hour-files.js";
import { hoursWanted } from "./hours-wanted.js";
import { DEFAULT_USER_KEYS } from "./jobs.js";
import { Watcher } from "./kubernetes/watcher.js";
import { type CollectOptions, DEFAULT_LABELS, DEFAULT_TEAM_LABEL } from "./options.js";
import { Progress } from "./progress.js";
import { readHour } from "./prometheus/read-hour.js";
import type { SourceSettings } from "./settings.js";

/** Runs `collect`, for the CLI and for the chart alike. Progress goes to stderr. */
export async function collect(options: CollectOptions): Promise<void> {
  const exports = await openExports(options);
  const progress = new Progress(options.cluster, exports.location, (line) => process.stderr.write(`${line}\n`));
  const missed = await (options.kubernetes
    ? watchKubernetes(options.kubernetes, options, exports, progress)
    : queryPrometheus(options, exports, progress));
  process.stdout.write(`${options.json ? JSON.stringify(progress, null, 2) : progress.summary()}\n`);
  if (missed.length === 0) return;
  const newest = Math.max(...missed);
  throw new Refusal(
    `${counted(missed.length, "hour", String)} could not be collected, the latest from ${formatMinute(newest)}. ` +
      "Statements show an hour that has no export as unobserved.",
  );
}

async function openExports({ to, cluster }: CollectOptions): Promise<ClusterExports> {
  if (to === "" || /^(?!s3:\/\/)[a-z][a-z0-9]+:\//i.test(to)) {
    throw new InputError("--to", `"${to}" is neither a folder nor an s3:// URL.`, "Write it as s3://bucket/exports.");
  }
  return new ClusterExports(await openStore(to), cluster);
}

/** @returns The hours that should have been written and were not. */
async function queryPrometheus(
  options: CollectOptions,
  exports: ClusterExports,
  progress: Progress,
): Promise<Instant[]> {
  if (options.prometheus === undefined) {
    throw new InputError("collect", "no source is given.", "Pass --prometheus URL or --kubernetes.");
  }
  const wanted = hoursWanted(options);
  const source = await prometheusSource(options.prometheus, options);
  const settings = sourceSettings(options);
  await collectHours(wanted, (hour) => readHour(source, hour, settings, progress.warn), exports, progress);
  return [
    ...progress.hoursThat("failed"),
    ...progress.hoursThat("unobserved").filter((hour) => hour >= wanted.requiredFrom),
  ];
}

async function watchKubernetes(
  address: string | true,
  options: CollectOptions,
  exports: ClusterExports,
  progress: Progress,
): Promise<Instant[]> {
  // `--as-of` sets the clock, which runs on from there. Without the flag it is the time at which the process began.
  const shift = Math.abs(options.asOf - clock()) < MINUTE ? 0 : options.asOf - clock();
  const pace = { now: () => clock() + shift, watchSeconds: 30, pauseSeconds: 1, scrapeSeconds: MINUTE };
  const settings = { ...sourceSettings(options), dcgmPods: options.dcgmPods, neuronPods: options.neuronPods, pace };
  const watcher = new Watcher(kubernetesEndpoint(address, options), settings, exports, progress);
  const stop = (): void => watcher.stopAfter(hourStart(pace.now()) + (options.finishHour ? HOUR : 0));
  watcher.stopAfter(options.until ?? Number.POSITIVE_INFINITY);
  process.once("SIGTERM", stop).once("SIGINT", stop);
  await watcher.run();
  return progress.hoursThat("failed");
}

function sourceSettings(options: CollectOptions): SourceSettings {
  const renamed = options.dcgmMetric ?? [];
  const kept = [...DEFAULT_METRICS].filter(([, field]) => !renamed.some(([, other]) => other === field));
  return {
    teamLabel: options.teamLabel ?? DEFAULT_TEAM_LABEL,
    labels: options.labels ?? DEFAULT_LABELS,
    userKeys: options.userKeys ?? DEFAULT_USER_KEYS,
    units: options.units?.flat(),
    maxGap: options.maxGap,
    dcgm: options.dcgm ? { metrics: new Map([...kept, ...renamed]), nodeLabel: options.dcgmNodeLabel } : undefined,
  };
}
