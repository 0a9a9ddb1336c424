import { at, present, zip } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import { times } from "../../core/money.js";
import { DAY, type Day, dayOf, hasHour, hoursIn, hoursOfDay, monthInterval } from "../../core/time.js";
import { byInvoice } from "../../domain/bill/invoices.js";
import { type BilledHours, billedHoursOf } from "../../domain/bill/priced-hour.js";
import type { MonthBill } from "../../domain/bill/providers.js";
import { combinedBill } from "../../domain/bill/summary.js";
import type { DaySlice } from "../../domain/ledger/day-slice.js";
import { shareDay } from "../../domain/ledger/key-shares.js";
import { rateCardGaps } from "../../domain/ledger/silences.js";
import { Slicer } from "../../domain/ledger/slicer.js";
import { clusterNamed } from "../../domain/policy/clusters.js";
import { type Gap, Membership } from "../../domain/usage/membership.js";
import { type Attempt, type AttemptFiles, attemptFiles, unlessSuperseded } from "../../store/attempts.js";
import type { FileRef } from "../../store/files.js";
import type { RunRef } from "../../store/layout.js";
import { RELATED, SCAN, SLICE } from "../../store/schemas/day.js";
import type { DayFiles, DayToAllocate, ScanFile } from "../../store/schemas/run.js";
import { byDay } from "../bill-days.js";
import type { BillRequest, BillSource, Ports } from "../ports.js";
import { dayKey, planKeyOf, requireBillVersion } from "./cache-keys.js";

interface Planning extends BillRequest {
  readonly files: AttemptFiles;
  readonly attempt: Attempt;
  /** Each source, with the summary that it gave to `begin`. */
  readonly sources: readonly (readonly [BillSource, MonthBill])[];
  readonly membership: Membership;
  /** Filled as the bills are read: the clusters that have GPU nodes. */
  readonly gpuClusters: Set<string>;
}

/** Cuts the bills into days, and returns those whose inputs differ from the current run's. */
export function plan({ store, bills: sources }: Ports, run: RunRef): Promise<{ days: Day[] }> {
  return unlessSuperseded(async () => {
    const files = attemptFiles(store, run);
    const attempt = await files.begun.read();
    const [{ month }, { policy }] = [run, attempt];
    const membership = new Membership();
    for (const scan of attempt.listedBefore) membership.add(scan);
    const scans: ScanFile[] = [];
    for (const { day } of attempt.exports.filter((each) => each.hasNodes)) {
      const scan = attempt.knownScans.find((each) => each.day === day) ?? (await files.scanned(day).read());
      membership.add(await SCAN.read(store, scan.scan));
      scans.push(scan);
    }
    const gpuClusters = membership.gpuClusters();
    const billing = sources.filter(({ provider }) => attempt.bills.some((bill) => bill.provider === provider));
    const planning = { files, attempt, month, policy, sources: zip(billing, attempt.bills), membership, gpuClusters };
    const bill = attempt.bills.length > 0 ? combinedBill(attempt.bills) : undefined;
    const { gaps, silences } = rateCardGaps(membership, { ...attempt, month, bill });
    const planKey = await planKeyOf(sources, month, attempt, [attempt.listedBefore, scans, gaps]);
    const known = planKey !== undefined && planKey === attempt.knownPlan?.planKey ? attempt.knownPlan : undefined;
    const { bills, days } = known ? { bills: known.bills, days: attempt.knownDays } : await cutBills(planning, gaps);
    await requireBillVersion(sources, month, attempt.billVersion);

    const kept: DayFiles[] = [];
    const toAllocate: DayToAllocate[] = [];
    for (const { day, slice, related } of days) {
      const key = dayKey(policy, { slice, related }, attempt.exports.find((each) => each.day === day)?.hash ?? "");
      const same = attempt.knownDays.find((each) => each.key === key);
      if (same) kept.push(same);
      else toAllocate.push({ day, slice, related });
    }
    const outcomes = toAllocate.length === 0 ? known?.outcomes : undefined;
    await files.planned.write({ bills, scans, silences, planKey, outcomes, kept, toAllocate });
    return { days: toAllocate.map(({ day }) => day) };
  });
}

/** Stores the part of the bills for each day that has a cost or a node. */
async function cutBills(
  planning: Planning,
  gaps: readonly Gap[],
): Promise<{ bills: MonthBill[]; days: DayToAllocate[] }> {
  const slices = await writeSlices(planning, gaps);
  const { related, bills } = await writeRelated(planning);
  const days: DayToAllocate[] = [];
  for (const [index, { day, hasNodes }] of planning.attempt.exports.entries()) {
    if (at(slices, index).isEmpty && at(related, index).isEmpty && !hasNodes) continue;
    days.push({ day, slice: await at(slices, index).file(), related: await at(related, index).file() });
  }
  return { bills, days };
}

/** An input of one day. An empty one is written only if the day turns out to need it. */
interface DayInput {
  readonly isEmpty: boolean;
  file(): Promise<FileRef>;
}

/** @param encode Is let go once it has been called, so that the month's days are never in memory together. */
async function dayInput(
  { files, attempt }: Planning,
  day: Day,
  name: "slice" | "related",
  isEmpty: boolean,
  encode: () => Uint8Array,
): Promise<DayInput> {
  const known = attempt.knownDays.find((each) => each.day === day)?.[name];
  const write = async (): Promise<FileRef> => {
    const bytes = encode();
    return known?.sha256 === sha256(bytes) ? known : files.putDayFile(day, name, bytes);
  };
  return isEmpty ? { isEmpty, file: write } : written(await write());
}

function written(file: FileRef): DayInput {
  return { isEmpty: false, file: async () => file };
}

interface WaitingDay extends Pick<DaySlice, "day" | "bills" | "shares">, Record<"before" | "today", BilledHours> {
  readonly isEmpty: boolean;
}

/** Each day waits for the next, whose hours tell a lingering node from an unbilled one. */
async function writeSlices(planning: Planning, gaps: readonly Gap[]): Promise<DayInput[]> {
  const { month, attempt, policy, sources, membership, gpuClusters } = planning;
  const { start, end } = monthInterval(month);
  const { final, gpuUntil, pooled } = combinedBill(attempt.bills);
  const slicer = new Slicer(membership, gaps, final ? null : (gpuUntil ?? start), pooled);
  const slices: DayInput[] = [];
  let waiting: WaitingDay | undefined;
  const finish = async (after: BilledHours): Promise<void> => {
    if (!waiting) return;
    const slice = slicer.slice(waiting.day, waiting, { ...waiting, after });
    const isEmpty = waiting.isEmpty && slice.gaps.length === 0;
    slices.push(await dayInput(planning, slice.day, "slice", isEmpty, () => SLICE.encode(slice)));
  };
  const streams = sources.map(([source, bill]) => source.days(planning, bill));
  for await (const [day, ofSources] of byDay(month, streams)) {
    const bills = present(ofSources);
    const { shares, priced } = shareDay(day, bills, membership, policy);
    for (const instance of priced.instances) {
      if (instance.clusterTag) gpuClusters.add(clusterNamed(policy, instance.clusterTag, instance));
    }
    const today = billedHoursOf(priced);
    for (const id of today.keys()) for (const cluster of membership.clustersOf(id)) gpuClusters.add(cluster);
    await finish(today);
    const before = waiting?.today ?? (await billedAcross(planning, day, dayOf(start - DAY), today));
    waiting = { day, bills, shares, isEmpty: priced.isEmpty, before, today };
  }
  await finish(await billedAcross(planning, dayOf(end - DAY), dayOf(end), waiting?.today ?? new Map()));
  return slices;
}

/** For the nodes that are listed and not billed on the month's first or last day, their hours on the day outside it. */
async function billedAcross(
  { sources, policy, membership }: Planning,
  inside: Day,
  outside: Day,
  today: BilledHours,
): Promise<BilledHours> {
  const unbilled = hoursOfDay(inside).flatMap((hour) =>
    membership.gpuNodesAt(hour).filter((id) => !hasHour(today.get(id) ?? 0, hour)),
  );
  const billed = await Promise.all(sources.map(([source]) => source.billedAmong(unbilled, outside, policy)));
  return new Map(billed.flatMap((each) => [...each]));
}

/** Also returns the bills with these costs added to their invoices. */
async function writeRelated(planning: Planning): Promise<{ related: DayInput[]; bills: MonthBill[] }> {
  const { month, attempt, sources, membership, gpuClusters } = planning;
  const estate = {
    clusters: gpuClusters,
    clustersOf: (id: string) => membership.clustersOf(id),
    hoursListed: (id: string, day: Day) => membership.hoursListed(id, day),
  };
  const related: DayInput[] = [];
  let { bills } = attempt;
  const streams = sources.map(([source, bill]) => source.related(planning, bill, estate));
  for await (const [day, lists] of byDay(month, streams)) {
    bills = zip(bills, lists).map(([bill, list]) => {
      const amounts = list.map(({ invoice, related: { costs, hours } }) => ({
        id: invoice,
        amount: times(costs.billedCost, hoursIn(hours).length),
      }));
      return { ...bill, invoices: byInvoice([...bill.invoices, ...amounts]) };
    });
    const rows = lists.flat().map((each) => each.related);
    related.push(await dayInput(planning, day, "related", rows.length === 0, () => RELATED.encode(rows)));
  }
  return { related, bills: [...bills] };
}
