import type { Instant, Month } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import { RECEIPTS_PREFIX, receiptKey } from "../../store/layout.js";
import { openMonth, readMonths } from "../../store/months.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import type { TaskRunner } from "../publish/document-tasks.js";
import { writePages } from "../publish/pages.js";
import { close } from "./close.js";
import { CannotClose, type Obstacle } from "./freeze.js";

export interface Unattended {
  readonly asOf: Instant;
  /** The clock by which mail expires. */
  readonly now: Instant;
  /** The policy in force. */
  readonly policy: Policy;
  readonly runTasks?: TaskRunner;
}

export interface Concluded {
  readonly closed: boolean;
  /** What kept a month from closing that was due to. */
  readonly obstacles: readonly Obstacle[];
}

/**
 * Follows an unattended reconcile: closes the month if that is due and nothing stands in the way, and otherwise brings
 * its provisional pages up to date.
 */
export async function conclude(
  store: ObjectStore,
  request: Unattended & { readonly month: Month; readonly isDue: boolean; readonly by?: string },
): Promise<Concluded> {
  const run = await openMonth(store, request.month);
  let obstacles: readonly Obstacle[] = [];
  if (run.statement.status === "closed" || (request.isDue && request.policy.close === "auto")) {
    try {
      await close(store, request);
      return { closed: true, obstacles };
    } catch (error) {
      if (!(error instanceof CannotClose)) throw error;
      obstacles = error.obstacles;
    }
  }
  await writePages(store, run, request.runTasks);
  return { closed: false, obstacles };
}

/** Writes the documents and queues the mail of every close that died after freezing its month. */
export async function finishCloses(store: ObjectStore, request: Unattended): Promise<void> {
  const receipts = new Set(await keysUnder(store, RECEIPTS_PREFIX));
  const runs = await readMonths(store, (months) => months.filter((month) => !receipts.has(receiptKey(month))));
  for (const { month, statement } of runs) if (statement.status === "closed") await close(store, { ...request, month });
}
