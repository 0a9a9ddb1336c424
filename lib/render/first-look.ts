// Where the money goes, in the words that the terminal and the pages share.

import { present } from "../core/collections.js";
import { formatUsd, type Money, shareOf } from "../core/money.js";
import { counted, formatPercent } from "../core/words.js";
import type { BillPart } from "../domain/bill/priced-hour.js";
import { costOf } from "../domain/costs/costs.js";
import { type BilledMonth, firstLookAt } from "../domain/costs/first-look.js";
import { OPTION_NAMES } from "./kinds.js";

const MAX_ROWS = 10;

const PART_NAMES: Readonly<Record<BillPart, string>> = {
  ...OPTION_NAMES,
  commitment: "Unused reservations and plans",
  credit: "Credits and refunds",
  related: "Storage, transfer and cluster fees",
  hosted: "Hosted models",
};

export interface FirstLookText {
  /** Each row is a name, its cost and its share. */
  readonly tables: readonly { readonly title: string; readonly rows: readonly (readonly string[])[] }[];
  readonly sentences: readonly string[];
  readonly nextStep: string;
}

export function firstLookText(month: BilledMonth): FirstLookText {
  const { cluster, account, instanceType, bought, onDemandShare, costliestDay } = firstLookAt(month);
  const { total, costs } = month.statement;
  const tableOf = (title: string, all: readonly { name: string | null; cost: Money }[], unnamed = "") => {
    const rest = all.length > MAX_ROWS + 1 ? all.slice(MAX_ROWS) : [];
    const others = rest.length > 0 && { name: counted(rest.length, "other"), cost: costOf(rest) };
    const shown = present([...all.slice(0, all.length - rest.length), others]);
    return {
      title,
      rows: shown.map(({ name, cost }) => [name ?? unnamed, formatUsd(cost), formatPercent(shareOf(cost, total))]),
    };
  };
  return {
    tables: [
      tableOf("Cluster", cluster, "No cluster's tag"),
      tableOf("Account", account, "On no bill"),
      tableOf("Instance type", instanceType, "No instance"),
      tableOf(
        "Bought as",
        bought.map(({ name, cost }) => ({ name: PART_NAMES[name], cost })),
      ),
    ],
    sentences: present([
      onDemandShare !== null && `${formatPercent(onDemandShare)} of the cost of instances is at on-demand prices.`,
      costs.unused
        ? `${formatUsd(costs.unused)} went to commitments with no instance running.`
        : "The bill shows no unused commitment for these instances.",
      costliestDay && `The costliest day was ${costliestDay.day}, at ${formatUsd(costliestDay.cost)}.`,
    ]),
    nextStep:
      "Next: a bill does not say who held the GPUs, or whether they were busy. Run the collector in each cluster, " +
      "or `gpuledger collect` against a Prometheus that remembers the month, and reconcile again with its exports.",
  };
}
