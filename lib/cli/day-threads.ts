import { availableParallelism } from "node:os";
import { SingleBar } from "cli-progress";
import { Tinypool } from "tinypool";
import { mapLimited } from "../core/collections.js";
import type { DayPorts } from "../pipeline/ports.js";
import { DAY_STAGES } from "../pipeline/reconcile/days.js";
import type { DayRunner } from "../pipeline/reconcile/reconcile.js";
import { Superseded } from "../store/object-store.js";
import type { DayTask } from "./day-worker.js";
import type { Locations } from "./locations.js";

/** Below this much export data, starting threads takes longer than the work. */
const THREADS_FROM_BYTES = 4 * 2 ** 20;
/** Each thread holds an hour of the fleet, so this bounds memory on a machine with many cores. */
const MAX_THREADS = 4;
const BAR_AFTER_MS = 700;
const LABELS = { scan: "Reading node lists", allocate: "Allocating" };

/** Runs days on worker threads when the month is large, with a progress bar when stderr is a terminal. */
export function dayRunner(locations: Locations, ports: DayPorts): DayRunner {
  return async (stage, { run, exportBytes }, days) => {
    const count = exportBytes < THREADS_FROM_BYTES ? 0 : Math.min(availableParallelism(), MAX_THREADS, days.length);
    const pool = count > 0 ? startPool(count) : undefined;
    const progress = progressBar(`${LABELS[stage]} ${run.month}`, days.length);
    try {
      await mapLimited(days, Math.max(1, count), async (day) => {
        const task: DayTask = { locations, stage, run, day };
        const superseded: unknown = await (pool ? pool.run(task) : DAY_STAGES[stage](ports, run, day));
        if (typeof superseded === "string") throw new Superseded(superseded);
        progress.step();
      });
    } finally {
      progress.stop();
      await pool?.destroy();
    }
  };
}

function startPool(threads: number): Tinypool {
  return new Tinypool({
    filename: new URL("day-worker.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    // Nearly all that a day allocates dies within its hour; a large young generation collects it cheaply.
    resourceLimits: { maxYoungGenerationSizeMb: 192 },
  });
}

function progressBar(label: string, days: number): { step(): void; stop(): void } {
  const bar = new SingleBar({
    format: `${label} {bar} {value}/{total} days, {eta_formatted} left`,
    stream: process.stderr,
    clearOnComplete: true,
    barCompleteChar: "█",
    barIncompleteChar: "░",
  });
  let done = 0;
  const timer = process.stderr.isTTY ? setTimeout(() => bar.start(days, done), BAR_AFTER_MS) : undefined;
  return {
    step: () => bar.update(++done),
    stop() {
      clearTimeout(timer);
      bar.stop();
    },
  };
}
