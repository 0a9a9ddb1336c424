import type { Instant, Interval } from "../../core/time.js";
import type { Outcome } from "../../domain/usage/records.js";
import { hexOf } from "./random.js";

export const ACCOUNTS = { training: "111122223333", serving: "444455556666" };
export const CLUSTERS = ["training", "serving"] as const;
export type DemoCluster = (typeof CLUSTERS)[number];

/** Each pool's cluster, and what its pods are for unless they say otherwise. */
const POOLS = {
  h100: { cluster: "training", purpose: "training" },
  block: { cluster: "training", purpose: "training" },
  notebooks: { cluster: "training", purpose: "experiment" },
  evals: { cluster: "training", purpose: "experiment" },
  lab: { cluster: "training", purpose: "experiment" },
  trainium: { cluster: "training", purpose: "training" },
  inference: { cluster: "serving", purpose: "inference" },
  speech: { cluster: "serving", purpose: "inference" },
  previews: { cluster: "serving", purpose: "inference" },
  batch: { cluster: "serving", purpose: "inference" },
} as const;

/** What each team's pods work on unless they say otherwise. */
const PROJECTS = {
  assistant: "chat",
  recommendations: "feed",
  search: "web-search",
  vision: "catalog-photos",
  research: "base-model",
};

type Pool = keyof typeof POOLS;
export type Team = keyof typeof PROJECTS;

export interface DemoNode {
  readonly name: string;
  readonly id: string;
  readonly cluster: DemoCluster;
  readonly pool: Pool;
  /** Null for the one node that the company owns. */
  readonly type: string | null;
  readonly paid: "on-demand" | "savings-plan" | "spot" | "block" | "owned";
  readonly cards: number;
  readonly memoryMib: number;
  readonly mig?: true;
  /** Only Trainium has these. */
  readonly neuronCores?: number;
  readonly brokenCards?: number;
  /** The part of the hour in which it runs, if not all. */
  readonly span?: Interval;
}

export interface DemoPod {
  readonly team: Team;
  readonly workload: string;
  readonly replica: number;
  readonly node: DemoNode;
  /** A pod that takes part of a Trainium device asks for cores. */
  readonly cards: number;
  readonly project: string;
  readonly purpose: "training" | "inference" | "experiment";
  /** Mean utilization, from 0 to 100, and the share of device memory in use. */
  readonly busy: number;
  readonly memory: number;
  readonly user?: string;
  /** Tells a job's new pods from those that they replace. */
  readonly attempt?: number;
  /** By default, a job succeeds. */
  readonly endsAs?: Outcome;
}

type Work = Pick<DemoPod, "team" | "workload" | "busy" | "memory"> &
  Partial<Pick<DemoPod, "project" | "purpose" | "user" | "attempt" | "endsAs">>;

export type DemoHardware = Pick<DemoNode, "type" | "cards" | "memoryMib" | "mig" | "neuronCores" | "brokenCards">;

/** The fleet in one hour, as its parts add their nodes and pods. */
export class Scene {
  readonly nodes: DemoNode[] = [];
  readonly pods: DemoPod[] = [];
  readonly day: number;
  readonly hourOfDay: number;
  /** 0 is Sunday. */
  readonly weekday: number;
  readonly isWorkday: boolean;
  readonly isOfficeHour: boolean;

  constructor(readonly hour: Instant) {
    const date = new Date(hour * 1000);
    this.day = date.getUTCDate();
    this.hourOfDay = date.getUTCHours();
    this.weekday = date.getUTCDay();
    this.isWorkday = this.weekday >= 1 && this.weekday <= 5;
    this.isOfficeHour = this.isWorkday && this.hourOfDay >= 8 && this.hourOfDay < 19;
  }

  node(pool: Pool, index: number | string, hardware: DemoHardware, paid: DemoNode["paid"], span?: Interval): DemoNode {
    const { cluster } = POOLS[pool];
    const name = `${pool}-${index}`;
    const node = { name, id: `i-0${hexOf(name, 16)}`, cluster, pool, paid, span, ...hardware };
    this.nodes.push(node);
    return node;
  }

  run(node: DemoNode, cards: number, pod: Work): void {
    const replica = this.pods.filter(({ workload }) => workload === pod.workload).length;
    this.pods.push({ project: PROJECTS[pod.team], purpose: POOLS[node.pool].purpose, ...pod, node, cards, replica });
  }
}
