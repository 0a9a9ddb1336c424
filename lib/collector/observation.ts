import type { Interval } from "../core/time.js";
import type { Labels } from "../domain/policy/labels.js";
import type { Quantities } from "../domain/usage/fields.js";
import type { Outcome } from "../domain/usage/records.js";
import type { Job } from "./jobs.js";

/** A node, for a time in which nothing about it changed. */
export interface NodeState extends Interval {
  readonly name: string;
  readonly providerId?: string;
  readonly capacity: Quantities;
  /** Its healthy devices. A resource that is not in it is taken to be healthy. */
  readonly allocatable?: Quantities;
  readonly conditions?: readonly NodeCondition[];
  /** Those of its instance, in and around the hour. */
  readonly outages?: readonly Outage[];
  readonly labels: Labels;
  /** The cards that a DRA driver or HAMi has registered for it. */
  readonly cards?: readonly Card[];
  /** dcgm-exporter reports from it. That shows that it has cards, but not how many. */
  readonly hasCards?: boolean;
}

export interface NodeCondition {
  readonly type: string;
  /** `true`, `false` or `unknown`. */
  readonly status: string;
  readonly reason?: string;
}

/** A time in which so many cards were out of service. */
export interface Outage extends Interval {
  readonly cards: number;
  readonly reason: string;
}

export interface Card {
  readonly uuid: string;
  readonly model?: string;
  readonly memoryMib?: number;
}

/** A pod that is bound and has not finished, for a time in which nothing about it changed. */
export interface PodState extends Interval {
  readonly namespace: string;
  readonly name: string;
  readonly uid?: string;
  readonly node: string;
  readonly requests: Quantities;
  readonly labels: Labels;
  readonly namespaceLabels: Labels;
  readonly job: Job;
  /** In the hour in which it got its node. */
  readonly waitedSeconds?: number;
  /** In the hour in which it ended or, with no time, in the hour in which that became known. */
  readonly outcome?: Outcome;
  readonly daemon: boolean;
  /** The annotations that state a share of a card, under mangled keys. They are never exported. */
  readonly sharing: Labels;
  /** KAI and Run:ai put a card's reservation pod and its users in one group. */
  readonly gpuGroups: readonly string[];
  /** Devices held, where a claim or a share states that in place of requests. */
  readonly devices?: number;
  /** The UUIDs of its whole cards, where the scheduler names them. */
  readonly cardUuids?: readonly string[];
}

/** One limit of one ResourceQuota. */
export interface QuotaLimit {
  readonly namespace: string;
  readonly resource: string;
  readonly hard: number;
}

/** What a source saw of a cluster's GPU nodes in one hour. Every state lies within the hour. */
export interface Observation {
  readonly hour: Interval;
  readonly nodes: readonly NodeState[];
  readonly pods: readonly PodState[];
  /** The names of all the pods that the source lists on those nodes, finished ones too. */
  readonly listedPods: ReadonlySet<string>;
  readonly quotas: readonly QuotaLimit[];
}

/** Tells of something that leaves the exports usable but poorer, and what to do about it. */
export type Warn = (code: string, message: string) => void;

/** The source works, but holds too little of an hour. Writing it would turn unknown into idle. */
export class Unobserved extends Error {
  override readonly name = "Unobserved";
}
