import { mapLimited, present, total } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { type Day, daysOf, type Instant, type Month } from "../../core/time.js";
import { combinedBill, MonthNotInBill } from "../../domain/bill/summary.js";
import { ownership } from "../../domain/policy/ownership.js";
import { acceptsRestatement, type Policy } from "../../domain/policy/schema.js";
import { sharingOrder } from "../../domain/statement/rules/shared.js";
import { unitsOf } from "../../domain/statement/units.js";
import { type Attempt, attemptFiles } from "../../store/attempts.js";
import { exportingClusters, hashOfExports, listExports } from "../../store/exports.js";
import { type FileRef, getFile, unlessUnreadable } from "../../store/files.js";
import { manifestKey, type RunRef, restatementKey } from "../../store/layout.js";
import { reconciledMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { currentRun, filesOfDay, restatedRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import type { BillRequest, BillSource, Ports } from "../ports.js";
import { billVersion, requireBillVersion, scanKey } from "./cache-keys.js";
import { otherExportsOf } from "./other-exports.js";
import { skippedBefore } from "./other-months.js";
import { collectedUnits } from "./units.js";

export interface ReconcileRequest {
  readonly month: Month;
  readonly asOf: Instant;
  /** A closed month uses its frozen policy instead. */
  readonly policy: Policy;
  /** For a what-if, whose writes are thrown away: `policy` counts even for a closed month. */
  readonly isWhatIf?: boolean;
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
  const policy = closed && !request.isWhatIf ? closed.policy : request.policy;

  const clusters = await exportingClusters(exports);
  const collected =
    policy.products.length + policy.shared.length > 0 ? await collectedUnits(exports, clusters, month) : [];
  const units = unitsOf([...((await ports.units?.()) ?? []), ...collected], month, ownership(policy).team);
  // Shared rules that feed each other have no order: refuse them before any day is allocated.
  sharingOrder(policy, units);
  const billed = await summarizeBills(ports.bills, { month, policy, asOf }, closed && latest);
  const otherExports = await otherExportsOf(ports, { month, policy }, clusters);
  const days = await mapLimited(daysOf(month), 4, async (day) => {
    const files = await listExports(exports, clusters, day);
    const nodes = files.filter((file) => file.kind === "nodes");
    const key = nodes.length > 0 ? scanKey(policy, hashOfExports(nodes)) : null;
    return { day, key, hash: hashOfExports(files), bytes: total(files, (file) => file.size) };
  });
  if (ports.bills.length === 0 && otherExports.listedBefore.length === 0 && days.every(({ key }) => key === null)) {
    const problem = `there are no exports for ${month}, and no bill.`;
    throw new InputError(exports.locate(""), problem, "Check the month and the folder.");
  }

  const lost = closed?.scans.find((scan) => days.some(({ day, key }) => day === scan.day && key === null));
  if (lost && !acceptsRestatement(request.policy, month)) {
    const problem = `${month} was closed with exports for ${lost.day}, which are no longer here.`;
    const mend = `Give the exports that it was closed with, or its teams would be refunded for that time. If they should be, put \`acceptRestatements: [${month}]\` in the policy.`;
    throw new InputError(exports.locate(""), problem, mend);
  }

  const intact = await intactPartsOf(store, latest);
  const knownScans = intact.scans.filter((scan) => days.some(({ day, key }) => day === scan.day && key === scan.key));
  const run = { month, generation: (latest?.generation ?? 0) + 1, token };
  await attemptFiles(store, run).begun.write({
    asOf,
    base: { pointer: closed ? restatementKey(month) : manifestKey(month), etag: head?.etag ?? null },
    policy,
    ...billed,
    ...otherExports,
    billMonths: closed ? undefined : await monthsBilled(ports, month),
    units: closed && units.length === 0 ? (latest?.units ?? []) : units,
    clusters,
    exports: days.map(({ day, key, hash }) => ({ day, hash, hasNodes: key !== null })),
    knownScans,
    knownDays: intact.days,
    knownPlan: intact.days.length === latest?.days.length ? latest : undefined,
  });
  const toScan = days.filter(({ day, key }) => key !== null && !knownScans.some((scan) => scan.day === day));
  return { run, days: toScan.map(({ day }) => day), exportBytes: total(days, (day) => day.bytes) };
}

/** A day with a lost or damaged file is worked out again, so a reconcile mends an open month. */
async function intactPartsOf(store: ObjectStore, run: Run | undefined): Promise<Pick<Run, "scans" | "days">> {
  const intact = async <T>(parts: readonly T[], filesOf: (part: T) => FileRef[]): Promise<T[]> => {
    const check = async (part: T): Promise<T> => {
      for (const file of filesOf(part)) await getFile(store, file);
      return part;
    };
    return present(await mapLimited(parts, 4, (part) => check(part).catch(unlessUnreadable)));
  };
  return {
    scans: await intact(run?.scans ?? [], ({ scan }) => [scan]),
    days: await intact(run?.days ?? [], filesOfDay),
  };
}

/** Which months the bills hold matters only if some have been skipped. Undefined where that is not known. */
async function monthsBilled({ store, bills }: Ports, month: Month): Promise<Month[] | undefined> {
  if (bills.length === 0 || skippedBefore(month, await reconciledMonths(store)).length === 0) return undefined;
  try {
    return (await mapLimited(bills, 1, (source) => source.months())).flat();
  } catch (error) {
    // Another month's report may be damaged, which is for its own reconcile to say.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** @param restating The latest run of a closed month. */
async function summarizeBills(
  sources: readonly BillSource[],
  request: BillRequest & { readonly asOf: Instant },
  restating: Run | undefined,
): Promise<Pick<Attempt, "billVersion" | "bills">> {
  const { month, policy } = request;
  if (sources.length === 0 && (policy.rateCards.length === 0 || restating?.bills.length)) {
    const mend =
      "Name the Cost and Usage Report, or a FOCUS export with --focus, or price the whole fleet with `rateCards`.";
    throw new InputError("--cur", "no bill was given.", mend);
  }
  const version = await billVersion(sources, month);
  try {
    const remembered = combinedBill(restating?.bills ?? []).terms;
    const bills = present(await mapLimited(sources, 1, (source) => source.summary(request, remembered)));
    if (sources[0] && bills.length === 0) {
      const held = (await mapLimited(sources, 1, (source) => source.months())).flat();
      throw new MonthNotInBill(sources[0].place, month, [...new Set(held)].sort());
    }
    await requireBillVersion(sources, month, version);
    return { billVersion: version, bills };
  } catch (error) {
    // A report caught half rewritten can look like a bad one.
    if (error instanceof InputError) await requireBillVersion(sources, month, version);
    throw error;
  }
}
