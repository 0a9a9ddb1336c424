import { BUILT_IN_CATALOG, specOf } from "../../core/catalog.js";
import { groupBy, keyOf, total } from "../../core/collections.js";
import { addMonths, DAY, formatTime, HOUR, type Instant, monthOf, startOf } from "../../core/time.js";
import { BLOCK, MONTH, RESTATED } from "./fleet.js";
import { ACCOUNTS, CLUSTERS, type DemoCluster, type DemoNode } from "./scene.js";

/** A row of a CUR 2.0 report. */
export type ReportRow = ReturnType<typeof row>;

/** The company has negotiated 8% off. */
const NET = 0.92;
const SAVINGS_PLAN_RATE = 0.73;
const BLOCK_ARN = `arn:aws:ec2:us-east-2:${ACCOUNTS.training}:capacity-reservation/${BLOCK.id}`;

interface Cells {
  readonly usageType: string;
  readonly resource?: string;
  readonly lineType?: string;
  readonly product?: string;
  readonly productName?: string;
  readonly operation?: string;
  readonly amount?: number;
  readonly unit?: string;
  readonly cost: number;
  readonly net?: number;
  readonly list?: number;
  readonly planCost?: number;
  readonly tags?: object;
}

export function row(hour: Instant, cluster: DemoCluster, cells: Cells) {
  const { lineType = "Usage", cost, planCost, list = cost, net = cost * NET, productName } = cells;
  const money = (dollars: number | undefined): string => dollars?.toFixed(10) ?? "";
  return {
    bill_invoice_id: `23811406${monthOf(hour).slice(5)}`,
    bill_bill_type: lineType === "Fee" ? "Purchase" : "Anniversary",
    bill_billing_period_start_date: formatTime(startOf(monthOf(hour))),
    line_item_usage_account_id: ACCOUNTS[cluster],
    line_item_line_item_type: lineType,
    line_item_usage_start_date: formatTime(hour),
    line_item_usage_end_date: formatTime(hour + HOUR),
    line_item_product_code: cells.product ?? "AmazonEC2",
    line_item_usage_type: `USE2-${cells.usageType}`,
    line_item_operation: cells.operation ?? "RunInstances",
    line_item_resource_id: cells.resource ?? "",
    line_item_usage_amount: cells.amount ?? 1,
    line_item_currency_code: "USD",
    line_item_unblended_cost: money(cost),
    line_item_net_unblended_cost: money(net),
    pricing_public_on_demand_cost: money(list),
    pricing_unit: cells.unit ?? "",
    product: productName ? JSON.stringify({ product_name: productName }) : "",
    product_region_code: "us-east-2",
    reservation_reservation_a_r_n: lineType === "Fee" ? BLOCK_ARN : "",
    savings_plan_savings_plan_effective_cost: money(planCost),
    savings_plan_net_savings_plan_effective_cost: money(planCost && planCost * NET),
    resource_tags: JSON.stringify(cells.tags ?? {}),
  };
}

/** The block was bought three weeks before the month began. */
export function blockFeeRow(): ReportRow {
  const cells = { lineType: "Fee", usageType: "CapacityBlockFee:p5.48xlarge", cost: BLOCK.fee };
  return row(startOf(MONTH) - 21 * DAY, "training", cells);
}

export function reportRows(hour: Instant, nodes: readonly DemoNode[], random: () => number): ReportRow[] {
  const controlPlane = { product: "AmazonEKS", usageType: "AmazonEKS-Hours:perCluster", operation: "CreateOperation" };
  const controlPlanes = CLUSTERS.map((cluster) => {
    const resource = `arn:aws:eks:us-east-2:${ACCOUNTS[cluster]}:cluster/${cluster}`;
    return row(hour, cluster, { ...controlPlane, resource, cost: 0.1 });
  });
  const claim = { user_kubernetes_io_created_for_pvc_namespace: "research", user_kubernetes_cluster: "training" };
  return [
    ...nodes.flatMap((node) => instanceRows(hour, node, random)),
    ...controlPlanes,
    row(hour, "training", {
      usageType: "EBS:VolumeUsage.gp3",
      operation: "CreateVolume-Gp3",
      resource: "vol-07c1e5b2a9d3f4860",
      cost: 0.44,
      tags: claim,
    }),
    row(hour, "serving", { usageType: "BoxUsage:m7i.2xlarge", resource: "i-04b7d19e6c2a85f30", cost: 0.4032 }),
  ];
}

function instanceRows(hour: Instant, node: DemoNode, random: () => number): ReportRow[] {
  const amount = node.span ? (node.span.end - node.span.start) / HOUR : 1;
  const list = (specOf(BUILT_IN_CATALOG, node.type)?.listPrice ?? 0) * amount;
  const tags = { aws_eks_cluster_name: node.cluster };
  const box = { usageType: `BoxUsage:${node.type}`, resource: node.id, amount, list, tags };
  const rows = (...all: Cells[]): ReportRow[] => all.map((cells) => row(hour, node.cluster, cells));
  switch (node.paid) {
    case "on-demand":
      return rows({ ...box, cost: list });
    case "spot": {
      const cost = list * (0.42 + 0.1 * random());
      return rows({ ...box, usageType: `SpotUsage:${node.type}`, operation: "RunInstances:SV001", cost });
    }
    case "block":
      return rows({ ...box, operation: "RunInstances:CB", cost: 0 });
    case "savings-plan":
      return rows(
        { ...box, lineType: "SavingsPlanCoveredUsage", cost: list, planCost: list * SAVINGS_PLAN_RATE },
        { usageType: box.usageType, lineType: "SavingsPlanNegation", amount: -amount, cost: -list, list: 0 },
      );
    case "owned":
      return [];
  }
}

/** AWS had billed half a month of the single H100s at too high a price. */
export function revised(billed: ReportRow): ReportRow {
  const isWrong =
    billed.line_item_usage_type.endsWith(":p5.4xlarge") && billed.line_item_usage_start_date >= `${RESTATED}-15`;
  const lowered = (cost: string): string => (Number(cost) * 0.75).toFixed(10);
  const { line_item_unblended_cost: gross, line_item_net_unblended_cost: net } = billed;
  return isWrong
    ? { ...billed, line_item_unblended_cost: lowered(gross), line_item_net_unblended_cost: lowered(net) }
    : billed;
}

/** What Cost Explorer would answer for these rows. */
export function costExplorerResponse(rows: readonly ReportRow[]): object {
  const amortized = (each: ReportRow): number =>
    each.line_item_line_item_type === "SavingsPlanNegation"
      ? 0
      : Number(each.savings_plan_net_savings_plan_effective_cost || each.line_item_net_unblended_cost);
  const groups = groupBy(rows, (each) => keyOf(each.line_item_usage_type, each.line_item_line_item_type));
  return {
    GroupDefinitions: ["USAGE_TYPE", "RECORD_TYPE"].map((Key) => ({ Type: "DIMENSION", Key })),
    ResultsByTime: [
      {
        TimePeriod: { Start: `${MONTH}-01`, End: `${addMonths(MONTH, 1)}-01` },
        Estimated: false,
        Groups: [...groups.values()].map((group) => ({
          Keys: [group[0].line_item_usage_type, group[0].line_item_line_item_type],
          Metrics: { NetAmortizedCost: { Amount: total(group, amortized).toFixed(8), Unit: "USD" } },
        })),
      },
    ],
  };
}
