import { type Catalog, isGpuType } from "../../../core/catalog.js";
import { keyOf } from "../../../core/collections.js";
import { times } from "../../../core/money.js";
import type { HourMask } from "../../../core/time.js";
import { clusterNamed } from "../../policy/clusters.js";
import type { Policy } from "../../policy/schema.js";
import type { Costs } from "../costs.js";
import type { Discounts } from "./discounts.js";
import type { BillRow } from "./queries.js";
import { choiceIn, moneyIn, textIn } from "./rows.js";
import { parseUsageType, regionOfUsageType } from "./usage-type.js";

const RELATED_KINDS = ["storage", "transfer", "overhead"] as const;

/** Storage, data transfer or a cluster's fee that belongs to the GPU platform. The costs are those of each hour. */
export interface RelatedRow {
  readonly kind: (typeof RELATED_KINDS)[number];
  readonly hours: HourMask;
  readonly account: string | null;
  readonly region: string | null;
  readonly resource: string | null;
  readonly usageType: string;
  readonly cluster: string | null;
  readonly teamTag: string | null;
  readonly claimNamespace: string | null;
  /** The index of the policy's `storage` entry that the row matches. */
  readonly storageTag: number | null;
  readonly costs: Costs;
}

/** What ties a row to the GPU platform. */
export interface GpuEstate {
  readonly clusters: ReadonlySet<string>;
  /** The clusters that list an instance. */
  clustersOf(instanceId: string): readonly string[];
}

/**
 * Makes a filter for the rows of `queries/related-rows.sql`. It drops those that are not the GPU platform's, and
 * gives the others their cluster and their discount.
 */
export function relatedFilter(
  policy: Policy,
  estate: GpuEstate,
  discounts: Discounts,
): (row: BillRow) => BillRow | undefined {
  const factors = new Map(discounts.related.map((each) => [keyOf(each.account, each.usageType), each.factor]));
  return (row) => {
    const cluster = clusterOf(row, policy, estate);
    const isOurs = cluster !== null && estate.clusters.has(cluster);
    const onGpuNode = row.kind === "overhead" ? isGpuNodeFee(row, policy.catalog) : row.resource?.startsWith("i-");
    if (!isOurs && !onGpuNode && row.storage_tag === null) return undefined;
    const factor = factors.get(keyOf(textIn(row, "account"), textIn(row, "usage_type")));
    const net = (column: string): string => String(times(moneyIn(row, column), factor ?? 1));
    const { invoice_id: _, cluster_tag: __, ...kept } = row;
    return { ...kept, cluster: isOurs ? cluster : null, cost: net("cost"), billed: net("billed") };
  };
}

function clusterOf(row: BillRow, policy: Policy, estate: GpuEstate): string | null {
  const [, region, eksName] = /^arn:[^:]+:eks:([^:]*):[^:]*:cluster\/([^/]+)/.exec(row.resource ?? "") ?? [];
  const name = eksName ?? textIn(row, "cluster_tag");
  const [listed] = estate.clustersOf(/\bi-[0-9a-f]+$/.exec(row.resource ?? "")?.[0] ?? "");
  const where = { account: textIn(row, "account"), region: region ?? regionIn(row) };
  return listed ?? (name === null ? null : clusterNamed(policy, name, where));
}

/** Auto Mode bills `EKS-Auto:<type>-management-hours` on top of EC2. */
function isGpuNodeFee(row: BillRow, catalog: Catalog): boolean {
  const { meter, subject } = parseUsageType(row.usage_type ?? "");
  return meter === "Auto" && isGpuType(catalog, subject.replace(/-management-hours$/, ""));
}

function regionIn(row: BillRow): string | null {
  return textIn(row, "region") ?? regionOfUsageType(row.usage_type ?? "");
}

export function relatedRowOf(row: BillRow): RelatedRow {
  return {
    kind: choiceIn(row, "kind", RELATED_KINDS),
    hours: Number(row.hours),
    account: textIn(row, "account"),
    region: regionIn(row),
    resource: textIn(row, "resource"),
    usageType: textIn(row, "usage_type") ?? "",
    cluster: row.cluster ?? null,
    teamTag: textIn(row, "team_tag"),
    claimNamespace: textIn(row, "claim_namespace"),
    storageTag: row.storage_tag ? Number(row.storage_tag) : null,
    costs: { cost: moneyIn(row, "cost"), listCost: moneyIn(row, "list"), billedCost: moneyIn(row, "billed") },
  };
}
