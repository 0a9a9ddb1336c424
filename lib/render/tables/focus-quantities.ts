// How much of its provider's own unit each ledger line stands for, which FOCUS asks of every row of usage.
import { type Catalog, isNeuronType, specOf } from "../../core/catalog.js";
import { groupBy, keyOf, total } from "../../core/collections.js";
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

/** @param lines Whole hours of a day. @param related That day's. */
export function sharesOf(
  lines: readonly LedgerLine[],
  related: readonly RelatedRow[],
  catalog: Catalog,
): Map<LedgerLine, Share> {
  const shares = new Map<LedgerLine, Share>();
  const rows = groupBy(related, ({ resource, usageType }) => keyOf(resource, usageType));
  const isOnNode = ({ kind }: LedgerLine): boolean => NODE_KINDS.includes(kind);
  const origins = groupBy(lines, (line) =>
    keyOf(line.hour, resourceOf(line), line.instanceType, ...(isOnNode(line) ? [] : [line.kind, line.detail])),
  );
  for (const parts of origins.values()) {
    const [first] = parts;
    if (first.kind === "hosted") {
      for (const line of parts) shares.set(line, { ratio: null, priced: tokensOf(line) });
      continue;
    }
    const dollars = total(parts, ({ cost }) => toDollars(cost));
    const seconds = total(parts, ({ gpuSeconds }) => gpuSeconds);
    const billed = rows.get(keyOf(first.resourceId, first.detail))?.filter(({ hours }) => hasHour(hours, first.hour));
    const whole = wholeOf(first, seconds, billed ?? [], catalog);
    for (const line of parts) {
      const ratio =
        dollars !== 0 ? toDollars(line.cost) / dollars : seconds > 0 ? line.gpuSeconds / seconds : 1 / parts.length;
      shares.set(line, {
        ratio: isOnNode(line) ? ratio : null,
        priced: whole && { ...whole, quantity: whole.quantity * ratio },
      });
    }
  }
  return shares;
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
