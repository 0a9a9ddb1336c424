import { keyOf } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import type { Money } from "../../core/money.js";
import { HOUR, hourStart, type Instant } from "../../core/time.js";
import type { RecentCosts } from "../costs/recent-costs.js";
import type { AlertKind } from "../policy/alerts.js";
import type { Policy } from "../policy/schema.js";
import type { CostToCome } from "../statement/postings.js";
import type { Statement } from "../statement/statement.js";
import type { BillFacts } from "./bill-facts.js";
import type { ClusterHistory } from "./history/cluster.js";
import type { Prices } from "./prices.js";

/** What an alert is about. Mutes match on these. */
export interface AlertSubject {
  /** The owner. */
  readonly team: string;
  readonly cluster?: string;
  readonly pool?: string;
  readonly namespace?: string;
  readonly workload?: string;
  /** What owns the workload's pods in Kubernetes, where that has another name. */
  readonly controllers?: readonly string[];
}

/** Something that holds now, and that its owner should act on. */
export interface Alert extends AlertSubject {
  readonly kind: AlertKind;
  /** Tells it from others of its kind, and stays the same for as long as it holds. */
  readonly key: string;
  /** What and where, in one line with no full stop. */
  readonly title: string;
  /** The evidence, in sentences. */
  readonly detail: string;
  readonly since: Instant;
  /** Estimates: what it has cost, and will in a month if it goes on. Null where there is no such figure. */
  readonly costSoFar: Money | null;
  readonly monthlyCost: Money | null;
  /** Set where it ends by itself within a month. `monthlyCost` is then what it will cost until that end. */
  readonly endsSoon?: boolean;
  /** The sentence that gives the cost, and says what it rests on. */
  readonly costText: string;
  readonly nextStep: string;
  /** Lines for a shell: one that shows the trouble, and one that stops the workload. */
  readonly command?: string;
  readonly stop?: string;
  /** Who started the workload. */
  readonly user?: string;
  /** An open alert is announced again when this rises. */
  readonly stage?: number;
  /** It gets no reminders. */
  readonly isToldOnce?: boolean;
}

export function alertId({ kind, key }: Alert): string {
  return keyOf(kind, key);
}

/** The id that people and programs see. It is the same from opening to resolution. */
export function publicId(alert: Alert): string {
  return sha256(alertId(alert)).slice(0, 16);
}

/** All that the rules look at. */
export interface AlertInputs {
  readonly now: Instant;
  readonly policy: Policy;
  readonly clusters: readonly ClusterHistory[];
  /** Null where nothing says that there should be a bill. */
  readonly bill: BillFacts | null;
  readonly prices: Prices;
  /** Of the latest reconciled months, oldest first. */
  readonly statements: readonly Statement[];
  /** The last week of this month's statement. It is read only when a forecast is wanted. */
  readonly recent?: RecentCosts;
  /** A hub's: each other deployment's month. It has no statement until the hub has read one. */
  readonly members: readonly {
    readonly name: string;
    readonly statement?: Statement;
    readonly toCome?: CostToCome | null;
  }[];
  /** When this store was first watched. */
  readonly startedAt: Instant;
  /** Clusters that are set up to export, whether or not they have. */
  readonly expectedClusters: readonly string[];
}

export interface Verdict {
  readonly firing: readonly Alert[];
  /** Whether an open alert that does not fire may yet hold. It then neither reminds nor resolves. */
  undecided?(open: Alert): boolean;
}

export type AlertRule = (inputs: AlertInputs) => Verdict;

/** Whether the cluster's latest export is too old to say what holds now. */
export function isSilent({ through }: ClusterHistory, { now, policy }: Pick<AlertInputs, "now" | "policy">): boolean {
  return hourStart(now) - through >= Math.max(HOUR, policy.alerts.staleExports.after);
}

export function liveClusters(inputs: AlertInputs): ClusterHistory[] {
  return inputs.clusters.filter((cluster) => !isSilent(cluster, inputs));
}

export function inSilentCluster({ cluster }: AlertSubject, inputs: AlertInputs): boolean {
  return inputs.clusters.some((each) => each.name === cluster && isSilent(each, inputs));
}

/** An alert whose cost is not known may be a costly one. */
export function isWorthRaising({ monthlyCost }: Alert, minMonthlyCost: Money): boolean {
  return monthlyCost === null || monthlyCost >= minMonthlyCost;
}
