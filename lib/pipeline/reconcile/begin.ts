import { mapLimited, total } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { type Day, daysOf, type Instant, type Month } from "../../core/time.js";
import { mergeTerms } from "../../domain/bill/aws/blocks.js";
import { ownership } from "../../domain/policy/ownership.js";
import type { Policy } from "../../domain/policy/schema.js";
import { requireNoCycle } from "../../domain/statement/rules/shared.js";
import { unitsOf } from "../../domain/statement/units.js";
import { type Attempt, type RunRef, Superseded, writeStageOutput } from "../../store/attempts.js";
import { exportingClusters, hashOfExports, listExports } from "../../store/exports.js";
import {
  currentRun,
  filesOfDay,
  manifestKey,
  policyOf,
  type Run,
  restatedRun,
  restatementKey,
  runsPrefix,
} from "../../store/runs.js";
import type { ObjectStore, Ports } from "../ports.js";
import { readOverview, readTerms } from "./bill.js";
import { scanKey } from "./cache-keys.js";

export interface ReconcileRequest {
  readonly month: Month;
  readonly asOf: Instant;
  /** A closed month uses its frozen policy instead. */
  readonly policy: Policy;
}

export interface Begun {
  readonly run: RunRef;
  /** The days to scan. */
  readonly days: Day[];
  /** The size of the month's exports, by which a host can judge how much to run in parallel. */
  readonly exportBytes: number;
}

/**
 * Checks every input, and only then writes the attempt's first file.
 *
 * @param request Its `token` is unique to the attempt, and the same when this stage is retried.
 */
export async function begin(ports: Ports, request: ReconcileRequest & { readonly token: string }): Promise<Begun> {
  const { store, exports } = ports;
  const { month, asOf, token } = request;
  // The pointer is read before the inputs, so a run on older inputs can never replace one on newer.
  const current = await currentRun(store, month);
  const closed = current?.run.statement.status === "closed" ? current.run : undefined;
  const head = closed ? await restatedRun(store, month) : current;
  const latest = head?.run ?? closed;
  const policy = closed ? policyOf(closed) : request.policy;

  const units = ports.units ? unitsOf(await ports.units(), month, ownership(policy).team) : [];
  requireNoCycle(policy, units);
  const bill = await readBill(ports, policy, month, closed && latest);
  const clusters = await exportingClusters(exports);
  const days = await mapLimited(daysOf(month), 4, async (day) => {
    const files = await listExports(exports, clusters, day);
    const nodes = files.filter((file) => file.kind === "nodes");
    const key = nodes.length > 0 ? scanKey(policy, hashOfExports(nodes)) : null;
    return { day, key, hash: hashOfExports(files), bytes: total(files, (file) => file.size) };
  });
  if (!ports.bill && days.every(({ key }) => key === null)) {
    throw new InputError(
      exports.locate(""),
      `there are no exports for ${month}, and no bill.`,
      "Check the month and the folder.",
    );
  }

  const lost = closed?.scans.find((scan) => days.some(({ day, key }) => day === scan.day && key === null));
  if (lost) {
    const problem = `${month} was closed with exports for ${lost.day}, which are no longer here.`;
    throw new InputError(
      exports.locate(""),
      problem,
      "Give the exports that it was closed with, or its teams would be refunded for that time.",
    );
  }

  const intact = await intactPartsOf(store, latest);
  const knownScans = intact.scans.filter((scan) => days.some(({ day, key }) => day === scan.day && key === scan.key));
  const run = { month, generation: (latest?.generation ?? 0) + 1, token };
  await writeStageOutput(store, run, "attempt", {
    asOf,
    base: { pointer: closed ? restatementKey(month) : manifestKey(month), etag: head?.etag ?? null },
    policy: { source: policy.source, catalog: policy.catalog },
    ...bill,
    units: closed && units.length === 0 ? (latest?.units ?? []) : units,
    clusters,
    exports: days.map(({ day, key, hash }) => ({ day, hash, hasNodes: key !== null })),
    knownScans,
    knownDays: intact.days,
  });
  const toScan = days.filter(({ day, key }) => key !== null && !knownScans.some((scan) => scan.day === day));
  return { run, days: toScan.map(({ day }) => day), exportBytes: total(days, (day) => day.bytes) };
}

/** A day that has lost a file is worked out again, so a reconcile mends an open month. */
async function intactPartsOf(store: ObjectStore, run: Run | undefined): Promise<Pick<Run, "scans" | "days">> {
  if (!run) return { scans: [], days: [] };
  const stored = new Set((await store.list(runsPrefix(run.month))).map(({ key }) => key));
  return {
    scans: run.scans.filter(({ scan }) => stored.has(scan.key)),
    days: run.days.filter((day) => filesOfDay(day).every(({ key }) => stored.has(key))),
  };
}

/** @param restating The latest run of a closed month. */
async function readBill(
  { bill, blockTerms }: Ports,
  policy: Policy,
  month: Month,
  restating: Run | undefined,
): Promise<Pick<Attempt, "billVersion" | "bill" | "terms">> {
  if (!bill) {
    if (policy.rateCards.length > 0 && !restating?.bill) return { billVersion: null, bill: null, terms: [] };
    throw new InputError(
      "--cur",
      "no bill was given.",
      "Name the Cost and Usage Report, or price the whole fleet with `rateCards`.",
    );
  }
  const billVersion = await bill.version(month);
  const requireUnchanged = async (): Promise<void> => {
    if ((await bill.version(month)) !== billVersion)
      throw new Superseded(`The report for ${month} was rewritten while it was read.`);
  };
  try {
    const overview = await readOverview(bill, policy, month);
    // EC2 forgets expired blocks, and a report may no longer reach back to a fee; a closed month remembers both.
    const frozen = restating?.bill?.terms ?? [];
    const remembered = frozen.map(({ fee: _, region: __, account, ...term }) => ({
      ...term,
      account: account ?? undefined,
    }));
    const known = mergeTerms(policy.capacityBlocks, mergeTerms((await blockTerms?.terms()) ?? [], remembered));
    const { terms, unmatchedFees } = await readTerms(bill, policy, month, { known, overview });
    const priced = terms.map(
      (term) => (term.fee === null && frozen.find(({ id, start }) => id === term.id && start === term.start)) || term,
    );
    await requireUnchanged();
    return { billVersion, bill: { overview, unmatchedFees }, terms: priced };
  } catch (error) {
    // A report caught half rewritten can look like a bad one.
    if (error instanceof InputError) await requireUnchanged();
    throw error;
  }
}
