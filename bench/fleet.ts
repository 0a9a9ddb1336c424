import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { range } from "d3-array";
import { sqlString } from "../lib/adapters/sql/text.js";
import { writeFile } from "../lib/cli/demo/inputs.js";
import { hexOf, seededRandom } from "../lib/cli/demo/random.js";
import { SOURCES } from "../lib/core/catalog.js";
import { at, groupBy } from "../lib/core/collections.js";
import { formatTime, HOUR, type Instant, startOf } from "../lib/core/time.js";
import { SETBACKS } from "../lib/domain/ledger/outcomes.js";
import { exportKey } from "../lib/store/export-keys.js";

export const MONTH = "2026-10";
export const DAYS = 31;
const CLUSTERS = 4;

interface Node {
  readonly name: string;
  readonly id: string;
  readonly cluster: string;
  readonly type: string;
  readonly cards: number;
  readonly price: number;
  readonly option: "on-demand" | "savings-plan" | "spot";
  readonly slots: Slot[];
}

/** A group of a node's cards, which one pod after another holds. */
interface Slot {
  readonly first: number;
  readonly cards: number;
  pod?: Pod;
  until: Instant;
}

interface Pod {
  readonly fields: string;
  readonly holder: string;
  readonly busy: number;
  readonly start: Instant;
  readonly outcome: string;
}

/** 60% of the cards are on p5 and 40% on g6e. Half the nodes are under a Savings Plan, and a fifth on Spot. */
function nodesOf(gpus: number): Node[] {
  const random = seededRandom(gpus);
  const nodes: Node[] = [];
  for (let placed = 0; placed < gpus; ) {
    const [type, cards, price] =
      placed < gpus * 0.6 ? (["p5.48xlarge", 8, 55.04] as const) : (["g6e.12xlarge", 4, 10.49264] as const);
    const size = at([1, 1, 2, 4, cards], Math.floor(random() * 5));
    const index = nodes.length;
    nodes.push({
      name: `ip-10-${index >> 8}-${index & 255}-17.us-east-2.compute.internal`,
      id: `i-0${hexOf(`node ${index}`, 16)}`,
      cluster: `cluster-${index % CLUSTERS}`,
      type,
      cards,
      price,
      option: index % 10 < 5 ? "savings-plan" : index % 10 < 8 ? "on-demand" : "spot",
      slots: Array.from({ length: cards / size }, (_, slot) => ({ first: slot * size, cards: size, until: 0 })),
    });
    placed += cards;
  }
  return nodes;
}

/** A policy for that fleet which books its statements, and counts all that a bill can hold. */
export function fleetPolicy(teams = 50): string {
  const entries = range(teams).map((team) => [
    `team-${team}`,
    { email: `team-${team}@example.com`, costCenter: `CC-${team}`, unit: `Unit ${team % 7}`, budget: 50_000 },
  ]);
  return JSON.stringify({
    mode: "chargeback",
    include: SOURCES,
    finance: { email: "finance@example.com" },
    teams: { platform: { email: "platform@example.com", costCenter: "CC-platform" }, ...Object.fromEntries(entries) },
  });
}

/**
 * Writes a seeded fleet's exports. Pods live from minutes to days, and about 85% of the cards are held. Half the workloads
 * are queued jobs, every pod has a user and ends with an outcome, and one node in a hundred has a card out of service.
 */
export function writeExports(folder: string, gpus: number, days: number, teams = 50): void {
  const random = seededRandom(gpus + 1);
  const clusters = groupBy(nodesOf(gpus), (node) => node.cluster);
  let pods = 0;
  const startPod = (node: Node, slot: Slot, start: Instant): void => {
    slot.until = start + Math.ceil(600 * 400 ** random());
    if (random() < 0.15) {
      slot.pod = undefined;
      return;
    }
    const workload = Math.floor(random() * Math.max(gpus * 0.3, teams));
    const team = `team-${workload % teams}`;
    const holder = `"namespace":"${team}","pod":"model-${workload}-${(pods++).toString(36)}"`;
    const labels = `{"team":"${team}","project":"project-${workload % 200}","environment":"production"}`;
    const requests = `{"nvidia.com/gpu":${slot.cards},"cpu":"${slot.cards * 8}","memory":"${slot.cards * 64}Gi"}`;
    const work =
      Math.floor(workload / teams) % 2 === 0
        ? `"workload":"Deployment/model-${workload}"`
        : `"workload":"PyTorchJob/model-${workload}","queue":"${team}-queue"`;
    const fields = `${holder},"uid":"${hexOf(holder, 32)}","node":"${node.name}","requests":${requests},"labels":${labels},${work},"user":"user-${workload % (teams * 8)}"`;
    const outcome = pods % 4 > 0 ? "succeeded" : at(SETBACKS, pods % 3);
    slot.pod = { fields, holder, busy: random() * 95, start, outcome };
  };

  for (let hour = startOf(MONTH); hour < startOf(MONTH) + days * 24 * HOUR; hour += HOUR) {
    const halves = [hour, hour + HOUR / 2].map(
      (start) => `"start":"${formatTime(start)}","end":"${formatTime(start + HOUR / 2)}"`,
    );
    for (const [cluster, nodes] of clusters) {
      const files = { nodes: nodes.map(nodeLine), pods: [] as string[], dcgm: [] as string[] };
      for (const node of nodes) {
        for (const slot of node.slots) {
          if (slot.until === 0) startPod(node, slot, hour);
          for (const window of halves) files.dcgm.push(...dcgmLines(node, slot, window, random));
          for (; ; startPod(node, slot, slot.until)) {
            const ends = slot.until < hour + HOUR;
            const end = ends ? `,"end":"${formatTime(slot.until)}","outcome":"${slot.pod?.outcome}"` : "";
            const start = slot.pod && slot.pod.start > hour ? `,"start":"${formatTime(slot.pod.start)}"` : "";
            if (slot.pod) files.pods.push(`{${slot.pod.fields}${start}${end}}\n`);
            if (!ends) break;
          }
        }
      }
      for (const kind of ["nodes", "pods", "dcgm"] as const) {
        writeFile(join(folder, exportKey(cluster, hour, kind)), gzipSync(files[kind].join(""), { level: 1 }));
      }
    }
  }
}

function nodeLine({ name, id, type, cards }: Node, index: number): string {
  const broken = index % 100 === 50 ? ',"unavailable_gpus":1' : "";
  const capacity = `{"nvidia.com/gpu":${cards},"cpu":"${cards * 24}","memory":"${cards * 256}Gi"}`;
  return `{"node":"${name}","provider_id":"aws:///us-east-2a/${id}","instance_type":"${type}","capacity":${capacity},"labels":{"karpenter.sh/nodepool":"${type.split(".")[0]}"}${broken}}\n`;
}

function dcgmLines(node: Node, { first, cards, pod }: Slot, window: string, random: () => number): string[] {
  return Array.from({ length: cards }, (_, card) => {
    const busy = pod ? Math.round(pod.busy + 5 * random()) : 0;
    const readings = `"gpu_util":${busy},"sm_active":${(busy * 8) / 1000},"fb_used_mib":${busy * 400},"fb_free_mib":${45_000 - busy * 400},"power_w":${70 + busy * 3}`;
    return `{"node":"${node.name}","uuid":"GPU-${node.id.slice(2)}-${first + card}",${pod ? `${pod.holder},` : ""}${readings},${window}}\n`;
  });
}

export interface BillShape {
  readonly days: number;
  /** Rows of other services, which the queries must scan and drop. */
  readonly otherRows?: number;
  readonly format?: "parquet" | "csv.gz";
}

/** Writes the fleet's CUR 2.0 report. Spot prices change every hour, in the same way each day, and a bill short of the whole month is not final. */
export async function writeBill(
  folder: string,
  gpus: number,
  { days, otherRows = 0, format = "parquet" }: BillShape,
): Promise<string> {
  if (existsSync(folder)) rmSync(folder, { recursive: true });
  mkdirSync(folder, { recursive: true });
  const nodes = nodesOf(gpus).map(
    (node) => `('${node.id}', '${node.type}', ${node.price}::double, '${node.option}', '${node.cluster}')`,
  );
  const tags =
    format === "parquet" ? "MAP {'aws_eks_cluster_name': cluster}" : `'{"aws_eks_cluster_name":"' || cluster || '"}'`;
  const sql = `
    WITH nodes(resource, type, price, option, cluster) AS (VALUES ${nodes.join(", ")}),
    usage AS (
      SELECT hour, resource, cluster, price, 'AmazonEC2' AS product,
        CASE option WHEN 'spot' THEN 'USE2-SpotUsage:' ELSE 'USE2-BoxUsage:' END || type AS usage_type,
        CASE option WHEN 'savings-plan' THEN 'SavingsPlanCoveredUsage' ELSE 'Usage' END AS line_type,
        CASE option WHEN 'spot' THEN round(price * (0.4 + (hour % 24 * 37 % 100) / 1000), 6) ELSE price END AS cost
      FROM range(${days * 24}) AS hours(hour), nodes
      UNION ALL
      SELECT n % ${days * 24}, CASE WHEN n % 3 = 0 THEN 'i-1' ELSE 'bucket-' END || (n // 744), 'web', 0.1,
        CASE WHEN n % 3 = 0 THEN 'AmazonEC2' ELSE 'AmazonS3' END,
        ['USE2-BoxUsage:m7i.large', 'USE2-Requests-Tier1', 'USE2-DataTransfer-Out-Bytes'][n % 3 + 1], 'Usage', n % 997 / 10000
      FROM range(${otherRows}) AS others(n))
    SELECT ${days === DAYS ? "'2381140627'" : "''"} AS bill_invoice_id, 'Anniversary' AS bill_bill_type,
      TIMESTAMP '${MONTH}-01' AS bill_billing_period_start_date, '111122223333' AS line_item_usage_account_id,
      line_type AS line_item_line_item_type, TIMESTAMP '${MONTH}-01' + to_hours(hour) AS line_item_usage_start_date,
      TIMESTAMP '${MONTH}-01' + to_hours(hour + 1) AS line_item_usage_end_date, product AS line_item_product_code,
      usage_type AS line_item_usage_type, 'RunInstances' AS line_item_operation, resource AS line_item_resource_id,
      1::double AS line_item_usage_amount, 'USD' AS line_item_currency_code, cost AS line_item_unblended_cost,
      cost * 0.92 AS line_item_net_unblended_cost, price AS pricing_public_on_demand_cost, 'us-east-2' AS product_region_code,
      CASE WHEN line_type <> 'Usage' THEN price * 0.73 END AS savings_plan_savings_plan_effective_cost,
      CASE WHEN line_type <> 'Usage' THEN price * 0.73 * 0.92 END AS savings_plan_net_savings_plan_effective_cost,
      ${tags} AS resource_tags
    FROM usage`;
  const path = join(folder, `report-00001.${format}`);
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  await connection.run(`COPY (${sql}) TO ${sqlString(path)}`);
  connection.closeSync();
  instance.closeSync();
  return path;
}
