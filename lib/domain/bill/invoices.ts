import { groupBy, sortedBy } from "../../core/collections.js";
import { type Money, sumBy } from "../../core/money.js";
export interface InvoiceAmount {
  readonly id: string | null;
  readonly amount: Money;
}

export function byInvoice(amounts: readonly InvoiceAmount[]): InvoiceAmount[] {
  const groups = groupBy(amounts, (each) => each.id);
  const ordered = sortedBy(groups, ([id]) => id ?? "~");
  return ordered.map(([id, some]) => ({ id, amount: sumBy(some, (each) => each.amount) }));
}
