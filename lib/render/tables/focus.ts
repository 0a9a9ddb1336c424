import { isNeuronType, isSageMakerType } from "../../core/catalog.js";
import { CLOUDS, type Cloud } from "../../core/clouds.js";
import { at, remembered } from "../../core/collections.js";
import { formatExact } from "../../core/money.js";
import { HOUR, type Interval, monthInterval } from "../../core/time.js";
import type { RelatedRow } from "../../domain/bill/related.js";
import { type Kind, type LedgerLine, providerOf, transferSubject } from "../../domain/ledger/line.js";
import type { Policy } from "../../domain/policy/schema.js";
import { bookingAt } from "../../domain/policy/teams.js";
import { providersOf, type Statement } from "../../domain/statement/statement.js";
import { KIND_NAMES } from "../kinds.js";
import { csvRow, numberCell, textCell } from "./csv.js";
import { deviceUnit, resourceOf, type Share, sharesOf } from "./focus-quantities.js";
import { timeCell } from "./ledger-csv.js";
import { type Cell, varying } from "./line-rows.js";

const REMAINDERS: readonly Kind[] = ["idle", "unavailable"];
const COMMITTED: ReadonlySet<LedgerLine["purchaseOption"]> = new Set(["reserved", "savings-plan", "mixed"]);

export interface FocusCharge extends Share {
  readonly line: LedgerLine;
  readonly period: Interval;
  readonly service: Service;
  /** Where a correction names one. */
  readonly costCenter?: string;
  /** A transfer is made by a month-level rule, and a correction is a transfer that restates a closed month. */
  readonly source: "hourly" | "transfer" | "correction";
}

interface Service {
  readonly provider: string;
  readonly category: string;
  readonly subcategory: string;
  readonly name: string;
}

const aws = (category: string, subcategory: string, name: string): Service => ({
  provider: "AWS",
  category,
  subcategory,
  name,
});
const EC2 = aws("Compute", "Virtual Machines", "Amazon Elastic Compute Cloud");
const SAGEMAKER = aws("AI and Machine Learning", "AI Platforms", "Amazon SageMaker");
const BEDROCK = aws("AI and Machine Learning", "Generative AI", "Amazon Bedrock");
const BY_KIND: Partial<Record<Kind, Service>> = {
  hosted: BEDROCK,
  storage: aws("Storage", "Other (Storage)", "Storage for GPU workloads"),
  transfer: aws("Networking", "Other (Networking)", "AWS Data Transfer"),
  overhead: aws("Compute", "Containers", "Amazon Elastic Kubernetes Service"),
};

function cloudServices(provider: string, machines: string, models: string): Record<"machines" | "hosted", Service> {
  return { machines: { ...EC2, provider, name: machines }, hosted: { ...BEDROCK, provider, name: models } };
}

const ON_CLOUDS = {
  azure: cloudServices("Microsoft", "Virtual Machines", "Azure OpenAI"),
  gcp: cloudServices("Google Cloud", "Compute Engine", "Vertex AI"),
};

/** Writes a month's lines in the columns of FOCUS 1.2 to 1.4, with those for split cost allocation. */
export class FocusExport {
  readonly header: string;
  readonly cells: readonly Cell<FocusCharge>[];
  readonly #month: Interval;
  readonly #self: string;

  constructor(
    private readonly statement: Statement,
    private readonly policy: Policy,
  ) {
    this.#month = monthInterval(statement.month);
    this.#self = policy.statements.organization ?? "Internal";
    const columns = {
      ...this.#billing(statement, policy),
      ...CHARGE,
      ...allocation(policy),
      ...custom(policy),
      ...later(statement),
    };
    this.header = csvRow(Object.keys(columns));
    this.cells = Object.values(columns);
  }

  /** @param lines Whole hours of a day's ledger. */
  hourly(lines: readonly LedgerLine[], related: readonly RelatedRow[]): FocusCharge[] {
    const shares = sharesOf(lines, related, this.policy.catalog);
    const owned = {
      provider: this.#self,
      category: "Compute",
      subcategory: "Other (Compute)",
      name: "GPUs on a rate card",
    };
    return lines.map((line, index) => {
      const { ratio, priced } = at(shares, index);
      const period = { start: line.hour, end: line.hour + HOUR };
      const billed = isSageMakerType(line.instanceType) ? SAGEMAKER : EC2;
      const onCloud = isOnCloud(line) && ON_CLOUDS[line.provider][line.kind === "hosted" ? "hosted" : "machines"];
      const service = onCloud || (BY_KIND[line.kind] ?? (line.purchaseOption === "rate-card" ? owned : billed));
      return { line, period, service, ratio, priced, source: "hourly" };
    });
  }

  transfers(lines: readonly LedgerLine[]): FocusCharge[] {
    const service = {
      provider: this.#self,
      category: "Other",
      subcategory: "Other (Other)",
      name: "GPU cost allocation",
    };
    return lines.map((line) => {
      const restated = transferSubject(line, "restatement");
      const period = restated === undefined ? this.#month : monthInterval(restated);
      const source = restated === undefined ? "transfer" : "correction";
      const movements = this.statement.teams.find(({ name }) => name === line.team)?.movements;
      const movement = movements?.find(
        ({ rule, subject, amount }) => amount === line.cost && transferSubject(line, rule) === subject,
      );
      return { line, period, service, ratio: null, priced: null, source, costCenter: movement?.costCenter };
    });
  }

  #billing({ currency }: Statement, { statements }: Policy): Columns {
    const provider = ({ service }: FocusCharge): string => textCell(service.provider);
    return {
      BillingAccountId: ({ line }) =>
        textCell(line.account ? (!isOnCloud(line) && statements.billingAccount) || line.account : this.#self),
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

function isOnCloud(line: LedgerLine): line is LedgerLine & { provider: Cloud } {
  return CLOUDS.some((cloud) => cloud === line.provider);
}

type Columns = Readonly<Record<string, Cell<FocusCharge>>>;

const CHARGE: Columns = {
  ServiceCategory: ({ service }) => service.category,
  ServiceName: ({ service }) => service.name,
  ChargePeriodStart: varying(({ period }) => period.start, timeCell),
  ChargePeriodEnd: varying(({ period }) => period.end, timeCell),
  ChargeCategory: ({ line, source }) =>
    source !== "hourly" ? "Adjustment" : line.kind === "credit" ? "Credit" : "Usage",
  ChargeClass: ({ source }) => (source === "correction" ? "Correction" : ""),
  ChargeDescription: ({ line: { kind, detail } }) => textCell(KIND_NAMES[kind] + (detail ? `: ${detail}` : "")),
  BilledCost: varying(({ line }) => line.billedCost, formatExact),
  EffectiveCost: varying(({ line }) => line.cost, formatExact),
  ListCost: varying(({ line }) => line.listCost, formatExact),
  // FOCUS means the price before commitment discounts, and for covered hours the ledger has only the list price.
  ContractedCost: varying(({ line }) => (COMMITTED.has(line.purchaseOption) ? line.listCost : line.cost), formatExact),
  PricingQuantity: varying(({ priced }) => priced?.quantity ?? null, numberCell),
  PricingUnit: varying(({ priced }) => priced?.unit, textCell),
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
  // Idle and unavailable lines are the remainder of their node-hour, which FOCUS leaves without a target.
  const target = (cell: (line: LedgerLine) => string) => (charge: FocusCharge) =>
    charge.ratio === null || REMAINDERS.includes(charge.line.kind) ? "" : cell(charge.line);
  return {
    AllocatedMethodId: ({ ratio }) => (ratio === null ? "" : `gpuledger-${basis}`),
    AllocatedMethodDetails: varying(
      ({ ratio }) => ratio,
      (ratio) => (ratio === null ? "" : `"{""Elements"":[{""AllocatedRatio"":${numberCell(ratio)}}]}"`),
    ),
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
    x_CostCenter: varying(
      ({ line, costCenter }) => costCenter ?? bookingAt(policy, line.team, line.hour).costCenter,
      textCell,
    ),
    x_Kind: ({ line }) => line.kind,
    x_Cluster: ({ line }) => textCell(line.cluster),
    x_Pool: ({ line }) => textCell(line.pool),
    x_InstanceType: ({ line }) => textCell(line.instanceType),
    x_PurchaseOption: ({ line }) => line.purchaseOption ?? "",
    x_Namespace: ({ line }) => textCell(line.namespace),
    x_Workload: ({ line }) => textCell(line.workload),
    x_Utilization: varying(({ line }) => line.utilization, numberCell),
  };
}

/** These follow the others, for programs that read columns by their place. FOCUS 1.2 requires the first two. */
function later(statement: Statement): Columns {
  const provider = ({ service }: FocusCharge): string => textCell(service.provider);
  // The ledger does not keep a line's invoice, so it is known only where the month has one.
  const invoiceOf = new Map<string, string>(
    providersOf(statement).map(({ provider, bridge: { invoices } }) => [
      provider,
      invoices.length === 1 ? textCell(invoices[0]?.id) : "",
    ]),
  );
  const deviceHours = ({ gpuSeconds }: LedgerLine): number | null => (gpuSeconds > 0 ? gpuSeconds / HOUR : null);
  return {
    ProviderName: provider,
    PublisherName: provider,
    ChargeFrequency: ({ line, source }) =>
      source === "hourly" && line.kind !== "credit"
        ? "Usage-Based"
        : transferSubject(line, "fixed-cost")
          ? "Recurring"
          : "One-Time",
    InvoiceId: ({ line, source }) => (source === "hourly" && invoiceOf.get(providerOf(line))) || "",
    ServiceSubcategory: ({ service }) => service.subcategory,
    ConsumedQuantity: varying(({ line, priced }) => priced && (deviceHours(line) ?? priced.quantity), numberCell),
    ConsumedUnit: varying(
      ({ line, priced }) => (priced && deviceHours(line) ? deviceUnit(line) : priced?.unit),
      textCell,
    ),
    x_GpuHours: varying(({ line }) => (isNeuronType(line.instanceType) ? null : deviceHours(line)), numberCell),
    x_User: ({ line }) => textCell(line.user),
    x_Queue: ({ line }) => textCell(line.queue),
    x_Outcome: ({ line }) => line.outcome ?? "",
    x_Model: ({ line }) => textCell(line.model),
    x_TokenKind: ({ line }) => line.tokenKind ?? "",
  };
}
