import type { Money } from "../../core/money.js";
import type { Notes } from "../../core/notes.js";
import type { Instant } from "../../core/time.js";
import type { Costs } from "../bill/costs.js";
import type { Charge } from "../bill/priced-hour.js";
import type { RelatedRow } from "../bill/related.js";
import type { Ownership } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import type { Readings } from "../usage/readings.js";
import type { DcgmRecord, PodRecord } from "../usage/records.js";
import type { PodHour } from "./holders.js";
import type { LedgerLine, Origin } from "./line.js";
import type { Placed, Placement } from "./placement.js";

/** A node-hour whose cluster was observed and whose cards are known, so that it can be divided among pods. */
export interface ObservedNode {
  readonly placement: Placement;
  readonly readings: Readings;
  readonly pods: readonly PodHour[];
  /** What is left to divide by card time. It starts as the node's own cost. */
  costs: Costs;
  /** The card time that was out of service and not held, and the seconds for which that was every card. */
  readonly unavailable: { gpuSeconds: number; downSeconds: number };
}

/** A `gpu` line, with its node, its pod and the DCGM rows that it was read from. */
export interface Held {
  readonly line: LedgerLine;
  readonly placement: Placement;
  readonly pod: PodRecord;
  readonly rows: readonly DcgmRecord[];
}

/** One hour while the rules work on it. */
export interface HourLedger extends Placed {
  readonly hour: Instant;
  readonly policy: Policy;
  readonly owners: Ownership;
  readonly clusters: readonly ClusterHour[];
  readonly charges: readonly Charge[];
  readonly related: readonly RelatedRow[];
  readonly notes: Notes;
  /** Makes a line for a pod, with its identity, owner and chosen labels. */
  podLine(holder: PodHour, kind: "gpu" | "host", costs: Costs, origin: Origin): LedgerLine;
  nodes: ObservedNode[];
  lines: LedgerLine[];
  /** In the order of the nodes. */
  readonly held: Held[];
  /** The cost of `outside` lines that fell to platform for want of a team tag. */
  untaggedOutside: Money;
}

/** Adds to an hour, or changes what the rules before it have made. */
export type HourlyRule = (ledger: HourLedger) => void;
