import { groupBy, keyOf, total } from "../../core/collections.js";
import { formatExact, toDollars } from "../../core/money.js";
import { HOUR, type Interval, monthInterval } from "../../core/time.js";
import { type Kind, type LedgerLine, NODE_KINDS, transferSubject } from "../../domain/ledger/line.js";
import { costCenterAt } from "../../domain/policy/ownership.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import { KIND_NAMES } from "../kinds.js";
import { csvRow, numberCell, remembered, textCell } from "./csv.js";
import { timeCell } from "./ledger-csv.js";

const COMMITTED: ReadonlySet<LedgerLine["purchaseOption"]> = new Set(["reserved", "savings-plan", "mixed"]);

interface FocusCharge {
  readonly line: LedgerLine;
  readonly period: Interval;
  readonly service: Service;
  /** Its share of its node-hour; null for a line that is no part of a split. */
  readonly ratio: number | null;
  /** A transfer is made by a month-level rule, and a correction is a transfer that restates a closed month. */
  readonly source: "hourly" | "transfer" | "correction";
}

interface Service {
  readonly provider: string;
  readonly category: string;
  readonly name: string;
}

const aws = (category: string, name: string): Service => ({ provider: "AWS", category, name });
const EC2 = aws("Compute", "Amazon Elastic Compute Cloud");
const RELATED: Partial<Record<Kind, Service>> = {
  storage: aws("Storage", "Storage for GPU workloads"),
  transfer: aws("Networking", "AWS Data Transfer"),
  overhead: aws("Compute", "Amazon Elastic Kubernetes Service"),
};

/** Writes a month's lines in the columns of FOCUS 1.4, with those for split cost allocation. */
export class FocusExport {
  readonly header: string;
  readonly #cells: readonly ((charge: FocusCharge) => string)[];
  readonly #month: Interval;
  readonly #self: string;

  constructor(statement: Statement, policy: Policy) {
    this.#month = monthInterval(statement.month);
    this.#self = policy.statements.organization ?? "Internal";
    const columns = { ...this.#billing(statement, policy), ...CHARGE, ...allocation(policy), ...custom(policy) };
    this.header = csvRow(Object.keys(columns));
    this.#cells = Object.values(columns);
  }

  /** @param lines Whole hours of a day's ledger. */
  hourly(lines: readonly LedgerLine[]): string[] {
    const ratios = splitRatios(lines);
    const owned = { provider: this.#self, category: "Compute", name: "GPUs on a rate card" };
    return lines.map((line) => {
      const period = { start: line.hour, end: line.hour + HOUR };
      const service = RELATED[line.kind] ?? (line.purchaseOption === "rate-card" ? owned : EC2);
      return this.#row({ line, period, service, ratio: ratios.get(line) ?? null, source: "hourly" });
    });
  }

  transfers(lines: readonly LedgerLine[]): string[] {
    const service = { provider: this.#self, category: "Other", name: "GPU cost allocation" };
    return lines.map((line) => {
      const restated = transferSubject(line, "restatement");
      const period = restated === undefined ? this.#month : monthInterval(restated);
      const source = restated === undefined ? "transfer" : "correction";
      return this.#row({ line, period, service, ratio: null, source });
    });
  }

  #row(charge: FocusCharge): string {
    return csvRow(this.#cells.map((cell) => cell(charge)));
  }

  #billing({ currency }: Statement, { statements }: Policy): Columns {
    const provider = ({ service }: FocusCharge): string => textCell(service.provider);
    return {
      BillingAccountId: ({ line }) => textCell(line.account ? (statements.billingAccount ?? line.account) : this.#self),
      BillingAccountName: () => textCell(statements.organization),
      BillingCurrency: () => currency,
      BillingPeriodStart: () => timeCell(this.#month.start),
      BillingPeriodEnd: () => timeCell(this.#month.end),
      InvoiceIssuerName: provider,
      ServiceProviderName: provider,
      HostProviderName: provider,
    };
  }
}

type Columns = Readonly<Record<string, (charge: FocusCharge) => string>>;

const CHARGE: Columns = {
  ServiceCategory: ({ service }) => service.category,
  ServiceName: ({ service }) => service.name,
  ChargePeriodStart: ({ period }) => timeCell(period.start),
  ChargePeriodEnd: ({ period }) => timeCell(period.end),
  ChargeCategory: ({ line, source }) =>
    source !== "hourly" ? "Adjustment" : line.kind === "credit" ? "Credit" : "Usage",
  ChargeClass: ({ source }) => (source === "correction" ? "Correction" : ""),
  ChargeDescription: ({ line: { kind, detail } }) => textCell(KIND_NAMES[kind] + (detail ? `: ${detail}` : "")),
  BilledCost: ({ line }) => formatExact(line.billedCost),
  EffectiveCost: ({ line }) => formatExact(line.cost),
  ListCost: ({ line }) => formatExact(line.listCost),
  // FOCUS means the price before commitment discounts, and for covered hours the ledger has only the list price.
  ContractedCost: ({ line }) => formatExact(COMMITTED.has(line.purchaseOption) ? line.listCost : line.cost),
  PricingQuantity: ({ line }) => (line.gpuSeconds > 0 ? numberCell(line.gpuSeconds / HOUR) : ""),
  PricingUnit: ({ line }) => (line.gpuSeconds > 0 ? "GPU-Hours" : ""),
  SubAccountId: ({ line }) => textCell(line.account),
  RegionId: ({ line }) => textCell(line.region),
  ResourceId: ({ line }) => textCell(resourceOf(line)),
  ResourceName: ({ line }) => textCell(line.node),
};

function allocation({ basis }: Policy): Columns {
  const tagsOf = remembered((key: string) => {
    // The labels are JSON, and so on one line. In a stored ledger, a team's name may not be.
    const [, labels, team] = /^([^\n]*)\n(.*)$/s.exec(key) ?? [];
    return textCell(JSON.stringify({ ...JSON.parse(labels || "{}"), "gpuledger/team": team }));
  });
  // The idle line is the remainder of its node-hour, which FOCUS leaves without a target.
  const target = (cell: (line: LedgerLine) => string) => (charge: FocusCharge) =>
    charge.ratio === null || charge.line.kind === "idle" ? "" : cell(charge.line);
  return {
    AllocatedMethodId: ({ ratio }) => (ratio === null ? "" : `gpuledger-${basis}`),
    AllocatedMethodDetails: ({ ratio }) =>
      ratio === null ? "" : `"{""Elements"":[{""AllocatedRatio"":${numberCell(ratio)}}]}"`,
    AllocatedResourceId: target(({ cluster, namespace, pod, podUid, team, detail }) =>
      textCell(pod ? `${cluster}/${namespace}/${pod}${podUid ? `/${podUid}` : ""}` : `${cluster}/${detail}/${team}`),
    ),
    AllocatedResourceName: target(({ pod, team, detail }) => textCell(pod ?? `${detail} of ${team}`)),
    AllocatedTags: target(({ team, labels }) => tagsOf(`${labels ?? ""}\n${team}`)),
  };
}

function custom(policy: Policy): Columns {
  return {
    x_Team: ({ line }) => textCell(line.team),
    x_CostCenter: ({ line }) => textCell(costCenterAt(policy, line.team, line.hour)),
    x_Kind: ({ line }) => line.kind,
    x_Cluster: ({ line }) => textCell(line.cluster),
    x_Pool: ({ line }) => textCell(line.pool),
    x_InstanceType: ({ line }) => textCell(line.instanceType),
    x_PurchaseOption: ({ line }) => line.purchaseOption ?? "",
    x_Namespace: ({ line }) => textCell(line.namespace),
    x_Workload: ({ line }) => textCell(line.workload),
    x_Utilization: ({ line }) => numberCell(line.utilization),
  };
}

function resourceOf({ resourceId, cluster, node }: LedgerLine): string | null {
  return resourceId ?? (node && `${cluster}/${node}`);
}

/** Each line's share of its node-hour: by cost, else by card time, else in equal parts. */
function splitRatios(lines: readonly LedgerLine[]): Map<LedgerLine, number> {
  const ratios = new Map<LedgerLine, number>();
  const onNodes = lines.filter(({ kind }) => NODE_KINDS.includes(kind));
  for (const parts of groupBy(onNodes, (line) => keyOf(line.hour, resourceOf(line))).values()) {
    const dollars = total(parts, ({ cost }) => toDollars(cost));
    const seconds = total(parts, ({ gpuSeconds }) => gpuSeconds);
    for (const line of parts) {
      if (dollars !== 0) ratios.set(line, toDollars(line.cost) / dollars);
      else ratios.set(line, seconds > 0 ? line.gpuSeconds / seconds : 1 / parts.length);
    }
  }
  return ratios;
}
