// Decides since when each node has had cards out of service.

import { coveredSeconds, HOUR, MINUTE } from "../../../core/time.js";
import { unavailableSeconds } from "../../usage/unavailable.js";
import type { FleetHour } from "./fleet-hour.js";
import type { Lasting } from "./idle-pools.js";
import type { NodeClassKey } from "./node-class.js";

/** A node that had cards out of service at the end of the latest hour. */
export interface FaultyNode extends Lasting {
  readonly id: string;
  readonly node: string;
  readonly shape: NodeClassKey;
  readonly cards: number;
  readonly reason: string | null;
  /** The card time that was out of service, whether or not a pod held it. */
  readonly gpuSeconds: number;
}

export function followFaultyNodes(before: readonly FaultyNode[], { hour, nodes, unobserved }: FleetHour): FaultyNode[] {
  const known = new Map(before.map((each) => [each.id, each]));
  return [...nodes, ...unobserved].flatMap(({ node, nodeClass, key }) => {
    const faulty = node.records.filter(({ unavailableGpus }) => unavailableGpus);
    const last = faulty.find(({ end }) => end > hour + HOUR - MINUTE);
    if (!last) return [];
    const start = Math.min(...faulty.map((record) => record.start));
    const was = start < hour + MINUTE ? known.get(node.id) : undefined;
    return {
      id: node.id,
      node: last.node,
      shape: key,
      cards: Math.min(last.unavailableGpus ?? 0, nodeClass.cards),
      reason: last.unavailableReason,
      since: was?.since ?? start,
      seconds: (was?.seconds ?? 0) + coveredSeconds(faulty),
      gpuSeconds: (was?.gpuSeconds ?? 0) + unavailableSeconds(faulty, nodeClass.cards * node.seconds),
    };
  });
}
