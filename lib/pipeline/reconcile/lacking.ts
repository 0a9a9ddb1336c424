import { priceDay } from "../../domain/bill/providers.js";
import { type DayInputs, Lacking } from "../../domain/statement/lacking.js";
import { unlessUnreadable } from "../../store/files.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readActivity } from "../../store/schemas/activity.js";
import { SLICE, SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";

/** What a closed month's later reconcile lacks of the inputs that it closed with. Only days that differ are read. */
export async function lackingIn(
  store: ObjectStore,
  closed: Run,
  latest: Pick<Run, "policy" | "units" | "statement" | "days">,
): Promise<string[]> {
  const inputsOf = async ({ slice, activity, summary }: DayFiles): Promise<DayInputs> => ({
    billed: priceDay({ bills: (await SLICE.read(store, slice)).bills }, closed.policy.catalog).instances,
    observed: (await readActivity(store, activity)).evidence.observed,
    summary: await SUMMARY.read(store, summary),
  });
  const lacking = new Lacking(closed, latest);
  for (const closedDay of closed.days) {
    const latestDay = latest.days.find(({ day }) => day === closedDay.day);
    if (latestDay?.key === closedDay.key) continue;
    const then = await inputsOf(closedDay).catch(unlessUnreadable);
    if (then) lacking.add(then, latestDay && (await inputsOf(latestDay)));
    else lacking.addUnreadable(closedDay.day);
  }
  return lacking.finish();
}
