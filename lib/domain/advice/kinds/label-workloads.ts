// Advises on workloads with no owner, while there are too many of them to charge back.

import { groupBy, keyOf, largestFirst } from "../../../core/collections.js";
import { hoursInWords } from "../../../core/devices.js";
import { formatUsd, sumBy } from "../../../core/money.js";
import { counted, formatPercent, roughNumber } from "../../../core/words.js";
import { sumUse } from "../../ledger/use.js";
import { hoursOf } from "../../statement/figures.js";
import { MIN_OWNER_COVERAGE } from "../../statement/findings/books.js";
import { admissionPolicy } from "../admission-policy.js";
import { type Advice, adviceOf } from "../advice.js";
import type { Lookback } from "../lookback.js";
import { workloadTitle } from "../words.js";

const MOST_LISTED = 10;

export function labelWorkloads({ workloads, period }: Lookback, coverage: number | null): Advice[] {
  if (coverage === null || coverage > MIN_OWNER_COVERAGE) return [];
  const { policy } = period;
  const unowned = workloads.filter((each) => each.unowned && !period.ignores("label-workloads", each));
  return [...groupBy(unowned, (each) => each.cluster ?? "")].map(([cluster, some]) => {
    const merged = [...groupBy(some, (each) => keyOf(each.namespace, each.workload)).values()].map((parts) => ({
      ...parts[0],
      cost: sumBy(parts, (part) => part.cost),
      hours: hoursOf(sumUse(parts.map((part) => part.use))),
    }));
    const ranked = largestFirst(merged, (each) => each.cost);
    const findings = ranked.map(
      (each) =>
        `${workloadTitle(each)} held ${hoursInWords(each.hours, roughNumber)}, costing ${formatUsd(each.cost)}.`,
    );
    return adviceOf({
      kind: "label-workloads",
      message: `Give ${counted(ranked.length, "workload")} in ${cluster} a ${policy.teamLabel} label, and refuse new GPU pods that have none.`,
      cluster,
      workloads: ranked,
      evidence: [
        `${formatPercent(coverage, 1)} of the month's GPU-hours have an owner; chargeback needs over ${formatPercent(MIN_OWNER_COVERAGE, 1)}.`,
        ...findings.slice(0, MOST_LISTED),
        ranked.length > MOST_LISTED && `There are ${ranked.length - MOST_LISTED} more.`,
      ],
      snippet: admissionPolicy(
        policy,
        cluster,
        period.endsAt,
        some.some(({ use }) => use.neuronSeconds > 0),
      ),
    });
  });
}
