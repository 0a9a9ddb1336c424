import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { SingleBar } from "cli-progress";
import { mapLimited } from "../core/collections.js";
import type { Day } from "../core/time.js";
import type { DayPorts } from "../pipeline/ports.js";
import { DAY_STAGES, type DayStage } from "../pipeline/reconcile/days.js";
import type { DayRunner } from "../pipeline/reconcile/reconcile.js";
import { type RunRef, Superseded } from "../store/attempts.js";
import type { Locations } from "./locations.js";

export interface DayTask {
  readonly stage: DayStage;
  readonly run: RunRef;
  readonly day: Day;
}

export interface DayFailure {
  readonly name: string;
  readonly message: string;
  readonly stack: string | undefined;
}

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
    const workers = Array.from({ length: count }, () => startWorker(locations));
    const free = [...workers];
    const progress = progressBar(`${LABELS[stage]} ${run.month}`, days.length);
    try {
      await mapLimited(days, Math.max(1, count), async (day) => {
        const worker = free.pop();
        await (worker ? runOn(worker, { stage, run, day }) : DAY_STAGES[stage](ports, run, day));
        if (worker) free.push(worker);
        progress.step();
      });
    } finally {
      progress.stop();
      await Promise.all(workers.map((worker) => worker.terminate()));
    }
  };
}

function startWorker(locations: Locations): Worker {
  // Nearly all that a day allocates dies within its hour; a large young generation collects it cheaply.
  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  return new Worker(new URL("day-worker.js", import.meta.url), { workerData: locations, resourceLimits });
}

async function runOn(worker: Worker, task: DayTask): Promise<void> {
  worker.postMessage(task);
  const [failure]: (DayFailure | null)[] = await once(worker, "message");
  if (failure) throw Object.assign(failure.name === "Superseded" ? new Superseded() : new Error(), failure);
}

function progressBar(label: string, days: number): { step(): void; stop(): void } {
  const format = `${label} {bar} {value}/{total} days, {eta_formatted} left`;
  const bar = new SingleBar({
    format,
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
