import { specOf } from "../../core/catalog.js";
import { total } from "../../core/collections.js";
import { formatExact, sumBy } from "../../core/money.js";
import { formatTime, HOUR } from "../../core/time.js";
import type { Kind, LedgerLine, Origin } from "../ledger/line.js";
import type { OwnerSource } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import {
  blockSteps,
  blockStepsOf,
  costOfRows,
  gpuBillRows,
  netBillRows,
  type PricedRows,
  type Working,
} from "./bill-rows.js";
import { NODE_KINDS, nodeWorking } from "./node-lines.js";
import { rateCardSteps } from "./rate-cards.js";
import { count, gpuTime, type HourFacts, partOf, step, usd } from "./steps.js";

/** One ledger line, worked out from the bill. */
export interface LineTrace extends Origin, Working {
  readonly hour: string;
  readonly kind: Kind;
  readonly namespace: string | null;
  readonly pod: string | null;
  readonly workload: string | null;
  readonly gpuHours: number;
  readonly ratePerGpuHour: number | null;
  readonly utilization: number | null;
  /** Exact, to ten decimals. */
  readonly cost: string;
  /** Why this team pays. */
  readonly owner: string;
}

const RELATED_KINDS: readonly Kind[] = ["storage", "transfer", "overhead"];

export function traceLine(facts: HourFacts, line: LedgerLine): LineTrace {
  const { kind, account, region, cluster, pool, node, resourceId, instanceType, purchaseOption } = line;
  const { namespace, pod, workload, utilization } = line;
  return {
    hour: formatTime(line.hour),
    ...{ kind, account, region, cluster, pool, node, resourceId, instanceType, purchaseOption },
    ...{ namespace, pod, workload, gpuHours: line.gpuSeconds / HOUR, ratePerGpuHour: line.rate, utilization },
    cost: formatExact(line.cost),
    owner: whyOwned(facts.policy, line),
    ...workingOf(facts, line),
  };
}

function workingOf(facts: HourFacts, line: LedgerLine): Working {
  if (NODE_KINDS.includes(line.kind)) return nodeWorking(facts, line);
  if (RELATED_KINDS.includes(line.kind)) return relatedWorking(facts, line);
  if (line.purchaseOption === "rate-card") {
    return { billRows: [], steps: rateCardSteps(facts, line, line.cost, line.gpuSeconds) };
  }
  const rows = rowsBehind(facts, line);
  if (rows.length > 0) {
    const note =
      costOfRows(rows) === line.cost ? "The sum of the bill rows above." : "Its part of the bill rows above.";
    const steps = [...blockStepsOf(facts, rows), partOf("Charge", costOfRows(rows), line.cost, note)];
    return { billRows: gpuBillRows(rows), steps };
  }
  return line.kind === "credit" ? loneDiscount(line) : unusedBlock(facts, line);
}

/** The rows of a line that has no holders: a charge that is no instance's, or else a whole node-hour. */
function rowsBehind({ bill }: HourFacts, line: LedgerLine): PricedRows {
  const billed = bill.rows.filter(({ row }) => row.account === line.account);
  const charged = billed.filter(
    ({ row }) =>
      row.role !== "instance" &&
      (row.reservation ?? row.resource) === line.resourceId &&
      `${line.detail} `.startsWith(`${row.lineType} ${row.usageType} `),
  );
  if (charged.length > 0 || line.kind === "unused" || line.kind === "credit") return charged;
  return billed.filter(
    ({ row }) =>
      row.role === "instance" &&
      row.resource === line.resourceId &&
      (row.resource !== null || row.instanceType === line.instanceType),
  );
}

function loneDiscount({ account, detail, cost }: LedgerLine): Working {
  const note = "The day's discount rows for a usage type that has no cost for them to lower.";
  return {
    billRows: [netBillRows({ resource: null, account, usageType: detail ?? "" }, cost)],
    steps: [step("Charge", [], usd(cost), note)],
  };
}

function unusedBlock(facts: HourFacts, line: LedgerLine): Working {
  const steps = blockSteps(facts, ({ id }) => id === line.resourceId);
  const price = steps.length === 1 ? steps[0]?.result : undefined;
  const hours = line.gpuSeconds / HOUR / (specOf(facts.policy.catalog, line.instanceType)?.gpus ?? 1);
  // Where AWS amortizes the running instances itself, the remainder need not be a whole share of the fee.
  const even = price && Math.abs(price.value * hours - usd(line.cost).value) < 1e-6;
  const terms = even ? ([count(hours, "instance-hours unused"), ["*", price]] as const) : ([] as const);
  const note = "What no running instance took of the block's cost in this hour.";
  return { billRows: [], steps: [...steps, step("Charge", terms, usd(line.cost), note)] };
}

function relatedWorking({ related, lines }: HourFacts, line: LedgerLine): Working {
  const rows = related.filter(
    (row) =>
      row.kind === line.kind &&
      row.usageType === line.detail &&
      row.resource === line.resourceId &&
      (row.resource !== null || (row.account === line.account && row.cluster === line.cluster)),
  );
  const billed = sumBy(rows, (row) => row.costs.cost);
  const billRows = rows.map((row) => netBillRows(row, row.costs.cost));
  const held = lines.filter((each) => each.kind === "gpu" && each.resourceId === line.resourceId);
  const byHolders = rows.length === 1 && line.namespace !== null && line.ownerSource === null;
  if (!byHolders) return { billRows, steps: [partOf("Charge", billed, line.cost, "From the bill rows above.")] };
  const own = held.filter(({ team, namespace }) => team === line.team && namespace === line.namespace);
  const time = (some: readonly LedgerLine[]) => gpuTime(total(some, (each) => each.gpuSeconds));
  const note = "A node's storage and transfer are shared among its holders by card time.";
  return {
    billRows,
    steps: [step("Charge", [usd(billed), ["*", time(own)], ["/", time(held)]], usd(line.cost), note)],
  };
}

function whyOwned({ teamLabel, idle }: Policy, line: LedgerLine): string {
  const bySource: Record<OwnerSource, string> = {
    rule: "A rule in the policy's owners gives it to this team.",
    "pod-label": `The pod's \`${teamLabel}\` label names this team.`,
    "namespace-label": `The namespace's \`${teamLabel}\` label names this team.`,
    namespace: "No rule or label names an owner, so the namespace's name stands in for the team.",
  };
  if (line.ownerSource) return bySource[line.ownerSource];
  if (line.kind === "reserved") return "The policy's reservations name this team.";
  if (line.namespace !== null) return "The team held GPUs on the node in this hour.";
  if (line.team !== idle.to) {
    return line.kind === "unused"
      ? "The policy's capacityBlocks give the block to this team."
      : `The resource's \`${teamLabel}\` tag, or the policy's storage entry for it, names this team.`;
  }
  if (line.kind === "unobserved") {
    return `Its use is not known (${line.detail ?? "the cluster has no exports for this hour"}), so the platform team pays.`;
  }
  return line.kind === "outside"
    ? "It belongs to no cluster and no tag names another team, so the platform team pays."
    : "It has no other owner, so it is booked to the platform team.";
}
