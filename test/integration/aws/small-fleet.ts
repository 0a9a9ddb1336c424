import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { formatTime, HOUR, monthOf, startOf } from "../../../lib/core/time.js";
import { exportKey } from "../../../lib/store/export-keys.js";
import { ACCOUNT, temporaryFolder } from "../../stack/synth.js";
import type { DeployedStack } from "./deployed-stack.js";
import { deliverReport, type ReportRow, upload } from "./reports.js";

export const POLICY = `
finance: { email: finance@example.com }
teams:
  search: { email: search@example.com, costCenter: CC-1, budget: 900 }
  ads: { email: ads@example.com, costCenter: CC-2 }
  platform: { email: platform@example.com }
`;

/** 29 September to 1 October 2026. */
export const HOURS = Array.from({ length: 72 }, (_, index) => startOf("2026-09-29") + index * HOUR);

/** One hour of the cluster's only node, a p5.48xlarge at $50, or $40 net. September has been invoiced. */
export function billRow(hour: number, more: ReportRow = {}): ReportRow {
  return {
    bill_billing_period_start_date: `${monthOf(hour)}-01T00:00:00Z`,
    bill_bill_type: "Anniversary",
    bill_invoice_id: monthOf(hour) < "2026-10" ? "INV-9" : "",
    line_item_usage_start_date: formatTime(hour),
    line_item_usage_end_date: formatTime(hour + HOUR),
    line_item_usage_account_id: ACCOUNT,
    line_item_line_item_type: "Usage",
    line_item_product_code: "AmazonEC2",
    line_item_usage_type: "BoxUsage:p5.48xlarge",
    line_item_operation: "RunInstances",
    line_item_resource_id: "i-0aaa",
    line_item_currency_code: "USD",
    line_item_usage_amount: 1,
    line_item_unblended_cost: 50,
    line_item_net_unblended_cost: 40,
    pricing_public_on_demand_cost: 50,
    product_region_code: "us-east-1",
    resource_tags: { aws_eks_cluster_name: "prod" },
    ...more,
  };
}

/** With the exports below, September is 48 × $40 = $1,920: search $960, ads $480, idle $480. */
export const BILL = HOURS.map((hour) => billRow(hour));

/** Search holds four of the node's eight GPUs at 50%, and ads two at 10%. */
async function writeExports(hours = HOURS): Promise<string> {
  const root = temporaryFolder();
  const holders = [
    { team: "search", gpus: 4, gpu_util: 50 },
    { team: "ads", gpus: 2, gpu_util: 10 },
  ].map((each) => ({ ...each, at: { node: "n1", namespace: each.team, pod: `${each.team}-0` } }));
  const files = {
    nodes: [
      {
        node: "n1",
        provider_id: "aws:///us-east-1a/i-0aaa",
        instance_type: "p5.48xlarge",
        pool: "training",
        capacity: { "nvidia.com/gpu": 8 },
      },
    ],
    pods: holders.map(({ at, team, gpus }) => ({ ...at, labels: { team }, requests: { "nvidia.com/gpu": gpus } })),
    dcgm: holders.flatMap(({ at, team, gpus, gpu_util }) =>
      Array.from({ length: gpus }, (_, card) => ({
        ...at,
        uuid: `GPU-${team}-${card}`,
        gpu_util,
        fb_used_mib: 8000,
        fb_free_mib: 72_000,
      })),
    ),
  };
  for (const hour of hours) {
    for (const kind of ["nodes", "pods", "dcgm"] as const) {
      const path = join(root, exportKey("prod", hour, kind));
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, gzipSync(files[kind].map((record) => `${JSON.stringify(record)}\n`).join("")));
    }
  }
  return root;
}

/** Uploads those exports as the cluster's own role. */
export async function collect({ cloud, stack }: DeployedStack, hours = HOURS) {
  const folder = await writeExports(hours);
  await upload(cloud, folder, `${stack.outputs.ExportsUrl}/`, cloud.keyOf(stack.outputs.CollectorRoleprod));
  return folder;
}

/** Both stacks are in moto's one account, so each books another. */
const COVERED = { us: "111111111111", eu: "222222222222" };

/** A config with the hub `us`, which also has these keys, and the member `eu`. */
export function hubAndMember(ofHub: object = {}): string {
  const deployment = (name) => ({
    ...{ account: ACCOUNT, region: "us-east-1" },
    ...{ covers: [COVERED[name]], clusters: { prod: {} } },
  });
  return JSON.stringify({ hub: "us", deployments: { us: { ...deployment("us"), ...ofHub }, eu: deployment("eu") } });
}

/** Delivers the bill as that of the account which one of those two books. */
export function deliverCovered(deployed: DeployedStack, more: ReportRow = {}) {
  const line_item_usage_account_id = COVERED[deployed.stack.record.name];
  return deliverReport(
    deployed,
    BILL.map((row) => ({ ...row, line_item_usage_account_id, ...more })),
  );
}
