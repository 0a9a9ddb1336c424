import type { Instant, Interval } from "../../core/time.js";
import { hexOf } from "./random.js";

export const ACCOUNTS = { training: "111122223333", serving: "444455556666" };
export type Cluster = keyof typeof ACCOUNTS;

export interface DemoNode {
  readonly name: string;
  readonly id: string;
  readonly cluster: Cluster;
  readonly pool: string;
  /** Null for the one node that the company owns. */
  readonly type: string | null;
  readonly paid: "on-demand" | "savings-plan" | "spot" | "block" | "owned";
  readonly cards: number;
  readonly memoryMib: number;
  readonly mig?: true;
  /** The part of the hour in which it runs, if not all. */
  readonly span?: Interval;
}

export interface DemoPod {
  readonly team: string;
  readonly workload: string;
  readonly replica: number;
  readonly node: DemoNode;
  readonly cards: number;
  readonly project: string;
  readonly purpose: "training" | "inference" | "experiment";
  /** Mean utilization, from 0 to 100, and the share of device memory in use. */
  readonly busy: number;
  readonly memory: number;
}

export type Hardware = Pick<DemoNode, "type" | "cards" | "memoryMib" | "mig">;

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

  within({ start, end }: Interval): boolean {
    return start <= this.hour && this.hour < end;
  }

  node(
    cluster: Cluster,
    pool: string,
    index: number | string,
    hardware: Hardware,
    paid: DemoNode["paid"],
    span?: Interval,
  ): DemoNode {
    const name = `${pool}-${index}`;
    const node = { name, id: `i-0${hexOf(name, 16)}`, cluster, pool, paid, span, ...hardware };
    this.nodes.push(node);
    return node;
  }

  run(node: DemoNode, cards: number, pod: Omit<DemoPod, "node" | "cards" | "replica">): void {
    const replica = this.pods.filter(({ workload }) => workload === pod.workload).length;
    this.pods.push({ ...pod, node, cards, replica });
  }
}
