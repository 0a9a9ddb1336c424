import { mapLimited } from "../../core/collections.js";
import { addMonths, type Instant, monthInterval, parseTime } from "../../core/time.js";
import type { DayActivity } from "../../domain/activity/day-activity.js";
import { type Lookback, LookbackBuilder } from "../../domain/advice/lookback.js";
import { type Review, review } from "../../domain/advice/review.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import { decode, getDocument, getFile } from "../../store/files.js";
import { currentRun, type DayFiles, policyOf, type Run, reconciledMonths } from "../../store/runs.js";
import type { ObjectStore } from "../ports.js";

/** Days fetched at once. They wait packed, and are unpacked one at a time. */
const BATCH_DAYS = 8;

type DayReader = (summary: DaySummary, activity: DayActivity) => void;

/**
 * The advice and the outlook of a run, from its stored day summaries and activity alone.
 * Until the month has thirty days of its own, the month before makes up the rest.
 *
 * @param onDay Is shown each of the run's own days, newest first, which spares the caller reading them again.
 */
export async function readReview(store: ObjectStore, run: Run, onDay?: DayReader): Promise<Review> {
  const { month, statement, bill } = run;
  const months = (await reconciledMonths(store)).filter((each) => each < month && each >= addMonths(month, -12));
  const earlier = (await mapLimited(months, 8, (each) => currentRun(store, each))).flatMap((each) => each?.run ?? []);
  const before = earlier.find((each) => each.month === addMonths(month, -1));
  const running = bill ? !bill.overview.final : (parseTime(statement.generatedAt) ?? 0) < monthInterval(month).end;
  return review(await readLookback(store, run, before, onDay), {
    statement,
    earlier: earlier.map((each) => each.statement),
    running: running && statement.status !== "closed",
  });
}

/** How far a bill that is not final reaches. It may reach beyond its last GPU hour, if no node has run since. */
function billedUntil({ bill, statement }: Run): Instant | null {
  if (!bill || bill.overview.final) return null;
  const { gpuUntil, ec2Until } = bill.overview;
  return statement.pending ? gpuUntil : (ec2Until ?? gpuUntil);
}

async function readLookback(
  store: ObjectStore,
  run: Run,
  before: Run | undefined,
  onDay?: DayReader,
): Promise<Lookback> {
  const builder = new LookbackBuilder(run.month, policyOf(run), billedUntil(run));
  const fetch = async (day: DayFiles): Promise<[DayFiles, DaySummary, Uint8Array]> =>
    Promise.all([day, getDocument<DaySummary>(store, day.summary), getFile(store, day.activity)]);
  for (const days of [run.days, before?.days ?? []]) {
    const wanted = days.filter(({ day }) => builder.wants(day)).reverse();
    while (wanted.length > 0) {
      for (const [day, summary, bytes] of await Promise.all(wanted.splice(0, BATCH_DAYS).map(fetch))) {
        const activity = decode<DayActivity>(bytes, store.locate(day.activity.key));
        builder.add(summary, activity);
        if (days === run.days) onDay?.(summary, activity);
      }
    }
  }
  return builder.finish(run.bill?.terms ?? []);
}
