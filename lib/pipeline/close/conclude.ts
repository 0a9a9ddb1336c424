import { invariant } from "../../core/errors.js";
import type { Instant, Month } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import { RECEIPTS_PREFIX, receiptKey } from "../../store/close-receipt.js";
import { currentRun, reconciledMonths } from "../../store/runs.js";
import type { ObjectStore } from "../ports.js";
import { writePages } from "../publish/pages.js";
import { close } from "./close.js";
import { CannotClose, type Obstacle } from "./freeze.js";

export interface Unattended {
  readonly asOf: Instant;
  /** The clock by which mail expires. */
  readonly now: Instant;
  /** The policy in force. */
  readonly policy: Policy;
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
  request: Unattended & { readonly month: Month; readonly isDue: boolean },
): Promise<Concluded> {
  const run = (await currentRun(store, request.month))?.run;
  invariant(run, `${request.month} was not committed`);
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
  await writePages(store, run);
  return { closed: false, obstacles };
}

/** Writes the documents and queues the mail of every close that died after freezing its month. */
export async function finishCloses(store: ObjectStore, request: Unattended): Promise<void> {
  const receipts = new Set((await store.list(RECEIPTS_PREFIX)).map(({ key }) => key));
  for (const month of await reconciledMonths(store)) {
    if (receipts.has(receiptKey(month))) continue;
    if ((await currentRun(store, month))?.run.statement.status === "closed") await close(store, { ...request, month });
  }
}
