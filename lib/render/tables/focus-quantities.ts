// How much of its provider's own unit each ledger line stands for, which FOCUS asks of every row of usage.
import { type Catalog, isNeuronType, specOf } from "../../core/catalog.js";
import { at, groupBy, keyOf, TotalsByName, total } from "../../core/collections.js";
import { toDollars } from "../../core/money.js";
import { HOUR, hasHour } from "../../core/time.js";
import type { RelatedRow } from "../../domain/bill/related.js";
import { type LedgerLine, NODE_KINDS } from "../../domain/ledger/line.js";

export interface Share {
  /** Its share of its node-hour; null for a line that is no part of a split. */
  readonly ratio: number | null;
  /** Null for a credit, for a hosted model's row whose unit is not known, and for storage or transfer whose amount an earlier version did not store. */
  readonly priced: { readonly quantity: number; readonly unit: string } | null;
}

/** By usage type. The first that matches counts. */
const UNITS: readonly (readonly [RegExp, string])[] = [
  [/hours|EBSOptimized/i, "Hours"],
  [/Bytes$/, "GB"],
  [/ByteHrs|VolumeUsage|SnapshotUsage|Storage/, "GB-Months"],
  [/Requests/, "Requests"],
];

export function resourceOf({ resourceId, cluster, node }: LedgerLine): string | null {
  return resourceId ?? (node && `${cluster}/${node}`);
}

/** One for each line. @param lines Whole hours of a day. @param related That day's. */
export function sharesOf(lines: readonly LedgerLine[], related: readonly RelatedRow[], catalog: Catalog): Share[] {
  const rows = groupBy(related, ({ resource, usageType }) => keyOf(resource, usageType));
  const origins = new TotalsByName<Origin>();
  const ofLines = lines.map((line) => {
    const isOnNode = NODE_KINDS.includes(line.kind);
    const names = [isOnNode || line.kind, isOnNode || line.detail, line.instanceType, resourceOf(line), line.hour];
    const origin = origins.of(names, () => ({ first: line, lines: 0, dollars: 0, seconds: 0, whole: null }));
    origin.lines++;
    origin.dollars += toDollars(line.cost);
    origin.seconds += line.gpuSeconds;
    return origin;
  });
  for (const origin of origins.values) {
    const { first, seconds } = origin;
    const billed = rows.size > 0 ? rows.get(keyOf(first.resourceId, first.detail)) : undefined;
    origin.whole = wholeOf(first, seconds, billed?.filter(({ hours }) => hasHour(hours, first.hour)) ?? [], catalog);
  }
  return lines.map((line, index) => {
    if (line.kind === "hosted") return { ratio: null, priced: tokensOf(line) };
    const { dollars, seconds, whole, lines: parts } = at(ofLines, index);
    const ratio = dollars !== 0 ? toDollars(line.cost) / dollars : seconds > 0 ? line.gpuSeconds / seconds : 1 / parts;
    return {
      ratio: NODE_KINDS.includes(line.kind) ? ratio : null,
      priced: whole && { quantity: whole.quantity * ratio, unit: whole.unit },
    };
  });
}

/** The lines that one node-hour, or one other row of the bill, was divided into. */
interface Origin {
  readonly first: LedgerLine;
  lines: number;
  dollars: number;
  seconds: number;
  whole: Share["priced"];
}

export function deviceUnit({ instanceType }: LedgerLine): string {
  return isNeuronType(instanceType) ? "Device-Hours" : "GPU-Hours";
}

function tokensOf({ tokens }: LedgerLine): Share["priced"] {
  return tokens === null ? null : { quantity: tokens, unit: "Tokens" };
}

/** A cluster's fee, a commitment and an instance of an unknown type are each billed by the hour. */
function wholeOf(
  line: LedgerLine,
  gpuSeconds: number,
  billed: readonly RelatedRow[],
  catalog: Catalog,
): Share["priced"] {
  if (line.kind === "credit") return null;
  if (billed.some(({ quantity }) => quantity !== undefined)) {
    const unit = UNITS.find(([pattern]) => pattern.test(line.detail ?? ""))?.[1] ?? "Units";
    return { quantity: total(billed, ({ quantity = 0 }) => quantity), unit };
  }
  if (line.kind === "storage" || line.kind === "transfer") return null;
  if (line.purchaseOption === "rate-card" && gpuSeconds > 0)
    return { quantity: gpuSeconds / HOUR, unit: deviceUnit(line) };
  const cards = specOf(catalog, line.instanceType)?.gpus;
  return { quantity: cards && gpuSeconds > 0 ? gpuSeconds / cards / HOUR : 1, unit: "Hours" };
}
