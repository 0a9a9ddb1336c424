// The CLI's counterpart of the state machine's parallel steps.

import { availableParallelism } from "node:os";
import { Tinypool } from "tinypool";
import { mapLimited } from "../../core/collections.js";
import type { TaskRunner } from "../../pipeline/publish/document-tasks.js";
import type { DayRunner } from "../../pipeline/reconcile/reconcile.js";
import { locationOf, type ObjectStore, Superseded } from "../../store/object-store.js";
import type { Locations } from "../locations.js";
import { progressBar } from "./progress-bar.js";
import runJob, { type Job } from "./worker.js";

/** Below this much export data, starting threads takes longer than the work. */
const THREADS_FROM_BYTES = 4 * 2 ** 20;
/** Each thread holds an hour of the fleet, so this bounds memory on a machine with many cores. */
const THREADS = Math.min(availableParallelism(), 4);
/**
 * Nearly all that a day allocates dies within its hour, so a young generation that holds an hour saves a tenth of the
 * time. A larger fleet's hour fits in neither size, and there the smaller one saves about 200 MB.
 */
const YOUNG_GENERATION = { usualMb: 192, smallMb: 96, smallFromExportBytes: 300 * 2 ** 20 };
const LABELS = { scan: "Reading the node lists of", allocate: "Allocating the days of" };

/** Worker threads that start when they are first needed, and serve every step until they are stopped. */
export class Threads {
  #pool: Tinypool | undefined;

  static async during<T>(work: (threads: Threads) => Promise<T>): Promise<T> {
    const threads = new Threads();
    return work(threads).finally(() => threads.#pool?.destroy());
  }

  dayRunner(locations: Locations): DayRunner {
    return (stage, { run, exportBytes }, days) => {
      const jobs = days.map((day) => ({ locations, stage, run, day }));
      const { usualMb, smallMb, smallFromExportBytes } = YOUNG_GENERATION;
      const youngMb = exportBytes < smallFromExportBytes ? usualMb : smallMb;
      return this.#run(`${LABELS[stage]} ${run.month}`, jobs, exportBytes >= THREADS_FROM_BYTES, youngMb);
    };
  }

  taskRunner(store: ObjectStore): TaskRunner {
    return (tasks) =>
      this.#run(
        "Writing the documents",
        tasks.map((task) => ({ store: locationOf(store), task })),
        true,
      );
  }

  async #run(label: string, jobs: readonly Job[], isLarge: boolean, youngMb = YOUNG_GENERATION.usualMb): Promise<void> {
    const pool = isLarge && jobs.length > 1 ? this.#started(youngMb) : undefined;
    const progress = progressBar(label, jobs.length);
    try {
      await mapLimited(jobs, pool ? THREADS : 1, async (job) => {
        const superseded: unknown = await (pool ? pool.run(job) : runJob(job));
        if (typeof superseded === "string") throw new Superseded(superseded);
        progress.step();
      });
    } finally {
      progress.stop();
    }
  }

  #started(youngMb: number): Tinypool {
    this.#pool ??= new Tinypool({
      filename: new URL("worker.js", import.meta.url).href,
      minThreads: THREADS,
      maxThreads: THREADS,
      resourceLimits: { maxYoungGenerationSizeMb: youngMb },
    });
    return this.#pool;
  }
}

/** Lends `work` a runner for the tasks that write a large month's documents. */
export function withTaskThreads<T>(store: ObjectStore, work: (runTasks: TaskRunner) => Promise<T>): Promise<T> {
  return Threads.during((threads) => work(threads.taskRunner(store)));
}
