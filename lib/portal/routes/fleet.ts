// What the GPUs did in each cluster's latest hour. A team is shown the GPUs that it holds, and no others.

import { largestFirst, sortedBy } from "../../core/collections.js";
import { formatTime, HOUR } from "../../core/time.js";
import {
  allUnknown,
  gpusIn,
  heldStates,
  neuronDevicesOn,
  nodeStates,
  poolStates,
  sumStates,
} from "../../domain/alerts/gpu-states.js";
import { STALE_AFTER, statusOf } from "../../domain/alerts/status.js";
import { formatDuration } from "../../domain/alerts/words.js";
import { name, pageNumber, pageOf, parsed } from "../parameters.js";
import type { Visit } from "../visit.js";
import { freshnessOf } from "./watched.js";

const NODES_A_PAGE = 60;

export async function fleet(whole: Visit, query: unknown) {
  const given = parsed({ team: name, deployment: name, cluster: name, pool: name, page: pageNumber }, query);
  const visit = whole.narrowedTo(given.team);
  const status = statusOf(await visit.snapshot.watched(), visit.now);
  const pools = status.pools.flatMap((each) => {
    const { cluster, pool, hour, store } = each;
    const nodes = (each.nodes ?? []).flatMap((node) => {
      const holders = largestFirst(
        node.holders.filter(({ team }) => visit.mayRead(team)),
        ({ held }) => held,
      );
      const states = visit.seesAll ? nodeStates(node) : heldStates(holders);
      if (!visit.seesAll && holders.length === 0) return [];
      return { node: node.node, instanceType: node.instanceType, cluster, pool, gpus: gpusIn(states), states, holders };
    });
    if (!visit.seesAll && nodes.length === 0) return [];
    const neuron = neuronDevicesOn(nodes);
    const last = visit.seesAll ? poolStates(each) : sumStates(nodes.map(({ states }) => states));
    const age = Math.max(0, visit.now - hour - HOUR);
    const isStale = age >= STALE_AFTER;
    return {
      ...{ deployment: visit.deploymentAt(store), cluster, pool, gpus: gpusIn(last), last, isStale, nodes },
      ...(neuron > 0 && { neuronDevices: neuron }),
      ...{ states: isStale ? allUnknown(last) : last, through: formatTime(hour + HOUR), age: formatDuration(age) },
    };
  });
  const chosen = pools.filter((each) =>
    (["deployment", "cluster", "pool"] as const).every((field) => each[field] === (given[field] ?? each[field])),
  );
  const nodes = chosen.flatMap(({ nodes, isStale, through }) => nodes.map((node) => ({ isStale, through, ...node })));
  const { watchedAt, notes } = freshnessOf(visit, status);
  const lacksNodes = status.pools.some((each) => !each.nodes);
  const states = sumStates(pools.map((each) => each.states));
  const neuron = neuronDevicesOn(pools.flatMap((each) => each.nodes));
  return {
    ...{ watchedAt, isOwnPart: !visit.seesAll, states, gpus: gpusIn(states) },
    /** Those among `gpus`. */
    ...(neuron > 0 && { neuronDevices: neuron }),
    notes: lacksNodes ? [...notes, "Nodes, and who holds them, are known from the watch's next hour on."] : notes,
    pools: pools.map(({ nodes, ...pool }) => ({ ...pool, nodes: nodes.length })),
    // The nodes that want attention come first.
    nodes: pageOf(
      largestFirst(
        sortedBy(nodes, ({ node }) => node),
        ({ states }) => 100 * (states.unavailable + states.unknown) + states.idle + states.heldIdle,
      ),
      given.page,
      NODES_A_PAGE,
    ),
  };
}
