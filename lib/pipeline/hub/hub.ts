import { InputError } from "../../core/errors.js";
import type { Month } from "../../core/time.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { monthsWithin } from "../../domain/costs/summaries.js";
import { UnreadableFile } from "../../store/files.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { SendRequest } from "../close/queue-statements.js";
import { openSummaries } from "../costs/read.js";
import { queueConsolidated, queueIfClosed } from "./consolidate.js";
import { gather, type MemberPort } from "./gather.js";

/**
 * A hub's daily work: it copies the members' summaries, and queues the consolidated statements that are due.
 *
 * @param due The month that goes out today even if it is not closed everywhere.
 * @returns What kept a member from being read, or a month from going out.
 */
export async function runHub(
  store: ObjectStore,
  members: readonly MemberPort[],
  request: SendRequest,
  due: Month | undefined,
): Promise<string[]> {
  const problems = await gather(store, members);
  const summaries = await openSummaries([store]);
  // One month that cannot be added up holds up no other.
  const noted = (error: unknown): void => {
    if (!(error instanceof InputError || error instanceof UnreadableFile)) throw error;
    if (!problems.includes(error.message)) problems.push(error.message);
  };
  const ours = summaries.flatMap(({ months }) => months).filter(({ policy }) => policy.hub === request.policy.hub);
  for (const month of new Set(ours.map(({ statement }) => statement.month).sort())) {
    await queueIfClosed(store, summaries, month, { ...request, occasion: undefined, failures: [] }).catch(noted);
  }
  if (due !== undefined && monthsWithin(summaries, monthPeriod(due)).length > 0) {
    await queueConsolidated(store, summaries, due, {
      ...request,
      failures: [...(request.failures ?? []), ...problems],
    }).catch(noted);
  }
  return problems;
}
