// What each thread of the pool runs.

import { openStore } from "../../adapters/open-store.js";
import { remembered } from "../../core/collections.js";
import type { Day } from "../../core/time.js";
import type { DocumentTask } from "../../pipeline/publish/document-tasks.js";
import type { DayStage } from "../../pipeline/reconcile/days.js";
import type { RunRef } from "../../store/layout.js";
import { Superseded } from "../../store/object-store.js";
import { type Locations, openDayPorts } from "../locations.js";

export type Job =
  | { readonly locations: Locations; readonly stage: DayStage; readonly run: RunRef; readonly day: Day }
  | { readonly store: string; readonly task: DocumentTask };

/** A thread opens each store once, however many jobs it runs. */
const storeAt = remembered(openStore);

/** An error loses its class between threads, so the message of a `Superseded` is returned instead. */
export default async function runJob(job: Job): Promise<string | undefined> {
  try {
    if ("task" in job) {
      const { runDocumentTask } = await import("../../pipeline/publish/document-tasks.js");
      await runDocumentTask(await storeAt(job.store), job.task);
    } else {
      const { DAY_STAGES } = await import("../../pipeline/reconcile/days.js");
      await DAY_STAGES[job.stage](await openDayPorts(job.locations, storeAt), job.run, job.day);
    }
    return undefined;
  } catch (error) {
    if (error instanceof Superseded) return error.message;
    throw error;
  }
}
