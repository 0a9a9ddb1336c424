import { invariant } from "../../core/errors.js";
import { type Day, dayOf, HOUR, hasHour, hoursIn, type Instant, monthInterval, monthOf } from "../../core/time.js";
import { byInvoice, type InvoiceAmount } from "../../domain/bill/aws/overview.js";
import type { DayBill } from "../../domain/bill/aws/priced-day.js";
import type { BillRow } from "../../domain/bill/aws/queries.js";
import { relatedFilter } from "../../domain/bill/aws/related.js";
import { gpuRowOf, moneyIn, packRows, textIn } from "../../domain/bill/aws/rows.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import { type BilledHours, billedHoursOf, Slicer } from "../../domain/ledger/slicer.js";
import { clusterNamed } from "../../domain/policy/clusters.js";
import type { Policy } from "../../domain/policy/schema.js";
import { type DayScan, Membership } from "../../domain/usage/membership.js";
import {
  type Attempt,
  attemptFolder,
  type Plan,
  type RunRef,
  readStageOutput,
  Superseded,
  unlessSuperseded,
  writeStageOutput,
} from "../../store/attempts.js";
import { encode, type FileRef, getDocument, putFile, sha256 } from "../../store/files.js";
import { type DayFiles, policyOf, type ScanFile } from "../../store/runs.js";
import type { Ports } from "../ports.js";
import { dayBills, rowsByDay } from "./bill.js";
import { dayKey } from "./cache-keys.js";

interface Planning {
  readonly ports: Ports;
  readonly run: RunRef;
  readonly attempt: Attempt;
  readonly policy: Policy;
  readonly membership: Membership;
  /** Filled as the bill is read: the clusters that have GPU nodes. */
  readonly gpuClusters: Set<string>;
}

/** Cuts the bill into days, and returns those whose inputs differ from the current run's. */
export function plan(ports: Ports, run: RunRef): Promise<{ days: Day[] }> {
  return unlessSuperseded(async () => {
    const { store } = ports;
    const attempt = await readStageOutput(store, run, "attempt");
    const policy = policyOf(attempt);
    const membership = new Membership();
    const scans: ScanFile[] = [];
    for (const { day } of attempt.exports.filter((each) => each.hasNodes)) {
      const scan =
        attempt.knownScans.find((each) => each.day === day) ?? (await readStageOutput(store, run, `scan-${day}`));
      membership.add(await getDocument<DayScan>(store, scan.scan));
      scans.push(scan);
    }

    const planning = { ports, run, attempt, policy, membership, gpuClusters: membership.gpuClusters() };
    const slices = await writeSlices(planning);
    const { files: relatedFiles, invoices } = await writeRelated(planning);
    if (ports.bill && (await ports.bill.version(run.month)) !== attempt.billVersion) {
      throw new Superseded(`The report for ${run.month} was rewritten while it was read.`);
    }

    const kept: DayFiles[] = [];
    const toAllocate: Plan["toAllocate"][number][] = [];
    for (const { day, hash, hasNodes } of attempt.exports) {
      const [slice, related] = [slices.get(day), relatedFiles.get(day)];
      invariant(slice && related, `${day} was not planned`);
      if (slice.isEmpty && related.isEmpty && !hasNodes) continue;
      const inputs = { day, slice: await slice.file(), related: await related.file() };
      const known = attempt.knownDays.find((each) => each.key === dayKey(policy, inputs, hash));
      if (known) kept.push(known);
      else toAllocate.push(inputs);
    }
    const bill = attempt.bill && { ...attempt.bill, terms: attempt.terms, invoices };
    await writeStageOutput(store, run, "plan", { bill, scans, kept, toAllocate });
    return { days: toAllocate.map(({ day }) => day) };
  });
}

/** An input of one day. An empty one is written only if the day turns out to need it. */
interface DayInput {
  readonly isEmpty: boolean;
  file(): Promise<FileRef>;
}

async function dayInput(
  { ports, run, attempt }: Planning,
  day: Day,
  name: "slice" | "related",
  content: object,
  isEmpty: boolean,
): Promise<DayInput> {
  const write = async (bytes: Uint8Array): Promise<FileRef> => {
    const known = attempt.knownDays.find((each) => each.day === day)?.[name];
    return known?.sha256 === sha256(bytes)
      ? known
      : putFile(ports.store, attemptFolder(run), `${day}.${name}.json.gz`, bytes);
  };
  return isEmpty ? lazily(encode(content), write) : written(await write(encode(content)));
}

function lazily(bytes: Uint8Array, write: (bytes: Uint8Array) => Promise<FileRef>): DayInput {
  return { isEmpty: true, file: () => write(bytes) };
}

function written(file: FileRef): DayInput {
  return { isEmpty: false, file: async () => file };
}

/** Each day waits for the next, whose first hour tells a lingering node from an unbilled one. */
async function writeSlices(planning: Planning): Promise<Map<Day, DayInput>> {
  const { ports, run, attempt, policy, membership, gpuClusters } = planning;
  const { start, end } = monthInterval(run.month);
  const overview = attempt.bill?.overview;
  const slicer = new Slicer(membership, policy, overview?.final === false ? (overview.gpuUntil ?? start) : null);
  const dayBill = dayBills(run.month, overview, attempt.terms);
  const slices = new Map<Day, DayInput>();
  let waiting: { bill: DayBill; before: BilledHours | undefined; today: BilledHours } | undefined;
  const finish = async ({ bill, before, today }: NonNullable<typeof waiting>, after: BilledHours): Promise<void> => {
    const slice = slicer.slice(bill, {
      before: before ?? (await billedAcross(planning, start, start - HOUR, today)),
      today,
      after,
    });
    const isEmpty = [bill.rows.rows, bill.credits, bill.termHours, slice.gaps].every((list) => list.length === 0);
    slices.set(bill.day, await dayInput(planning, bill.day, "slice", slice, isEmpty));
  };

  const query = ports.bill?.query("gpu-rows", billScope(policy, run.month));
  for await (const { day, rows } of rowsByDay(query ?? [], run.month)) {
    for (const row of rows) {
      const tag = row.role === "instance" ? textIn(row, "cluster_tag") : null;
      if (tag) gpuClusters.add(clusterNamed(policy, tag, gpuRowOf(row)));
    }
    const today = billedHoursOf(rows);
    for (const id of today.keys()) for (const cluster of membership.clustersOf(id)) gpuClusters.add(cluster);
    if (waiting) await finish(waiting, today);
    waiting = { bill: dayBill(day, rows), before: waiting?.today, today };
  }
  if (waiting) await finish(waiting, await billedAcross(planning, end - HOUR, end, waiting.today));
  return slices;
}

/** The instances billed in the hour just outside the month. The bill is asked only if a listed node needs the answer. */
async function billedAcross(
  { ports, policy, membership }: Planning,
  inside: Instant,
  outside: Instant,
  today: BilledHours,
): Promise<BilledHours> {
  const hourOfDay = (hour: Instant): number => (hour / HOUR) % 24;
  const unbilled = membership
    .gpuNodesAt(inside)
    .filter((id) => id.startsWith("i-") && !hasHour(today.get(id) ?? 0, hourOfDay(inside)));
  const billed = new Map<string, number>();
  if (!ports.bill || unbilled.length === 0) return billed;
  const wanted = `${dayOf(outside)} ${String(hourOfDay(outside)).padStart(2, "0")}`;
  for await (const row of ports.bill.query("edge-hours", billScope(policy, monthOf(outside)))) {
    if (row.usage_hour === wanted && row.resource) billed.set(row.resource, 1 << hourOfDay(outside));
  }
  return billed;
}

async function writeRelated(planning: Planning): Promise<{ files: Map<Day, DayInput>; invoices: InvoiceAmount[] }> {
  const { ports, run, attempt, policy, membership, gpuClusters } = planning;
  const overview = attempt.bill?.overview;
  const estate = { clusters: gpuClusters, clustersOf: (id: string) => membership.clustersOf(id) };
  const keep = overview && relatedFilter(policy, estate, overview.discounts);
  const files = new Map<Day, DayInput>();
  let invoices = [...(overview?.invoices ?? [])];
  const query = ports.bill?.query("related-rows", billScope(policy, run.month));
  for await (const { day, rows } of rowsByDay(query ?? [], run.month)) {
    const ours: BillRow[] = [];
    for (const row of rows) {
      const kept = keep?.(row);
      if (!kept) continue;
      ours.push(kept);
      invoices.push({
        id: textIn(row, "invoice_id"),
        amount: moneyIn(kept, "billed") * BigInt(hoursIn(Number(row.hours)).length),
      });
    }
    invoices = byInvoice(invoices);
    files.set(day, await dayInput(planning, day, "related", packRows(ours), ours.length === 0));
  }
  return { files, invoices };
}
