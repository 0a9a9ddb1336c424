// Decides which rows of the `dcgm` export neuron-monitor's samples give.

import { groupBy } from "../../core/collections.js";
import { type Interval, overlapSeconds } from "../../core/time.js";
import { nodeOf, podsOf, stepsDuring } from "../dcgm/named-pods.js";
import { SampleGrid } from "../dcgm/readings.js";
import { meansOver, windowsOf } from "../dcgm/windows.js";
import type { Fleet } from "../fleet.js";
import { clip, without } from "../intervals.js";
import { isNeuronNode } from "../nodes.js";
import type { NodeState, Warn } from "../observation.js";
import type { ExportedReading } from "../records.js";
import { allDevices, type DeviceGrid } from "./devices.js";
import { type Holder, holdersOf } from "./holders.js";
import { type NeuronLayout, neuronLayout } from "./layout.js";
import type { MonitoredNode } from "./own-steps.js";
import { lacks, type NeuronSamples, type Source } from "./samples.js";

/** One row for each device, holder and half hour. */
export function neuronRecords(samples: NeuronSamples, fleet: Fleet, warn: Warn): ExportedReading[] {
  const nodes = [...fleet.nodes.values()].flat().filter(isNeuronNode);
  const byInstance = new Map(nodes.map(({ providerId, name }) => [/i-[0-9a-z]+$/.exec(providerId ?? "")?.[0], name]));
  const place = (source: Source): string | undefined => byInstance.get(source.identity.uuid) ?? nodeOf(source, fleet);
  const heartbeats = groupBy(samples.heartbeats.values(), place);
  const processes = groupBy(samples.processes.values(), place);
  return nodes.flatMap((node) => {
    const [monitors = [], sources = []] = [heartbeats.get(node.name), processes.get(node.name)];
    const layout = neuronLayout(node, [...monitors, ...sources]);
    if (!layout || monitors.length === 0) return [];
    if (sources.some(({ spoiled }) => spoiled.size > 0)) {
      warn("impossible-readings", "neuron-monitor gave values that no core can produce. They count as no reading.");
    }
    const heard = new SampleGrid();
    for (const step of monitors.flatMap(({ grid }) => stepsDuring([node], grid, fleet))) {
      const isWhole = !lacks(sources, "gpu_util", step) && !sources.some(({ spoiled }) => spoiled.has(step));
      if (isWhole) heard.raise("gpu_util", step, 0);
    }
    return nodeRows(node, { pods: podsOf(node.name, fleet), sources, heard }, layout, fleet, warn);
  });
}

function nodeRows(
  node: NodeState,
  monitored: MonitoredNode,
  layout: NeuronLayout,
  fleet: Fleet,
  warn: Warn,
): ExportedReading[] {
  const { sources, heard } = monitored;
  const windows = windowsOf(heard, fleet.hour).flatMap((window) => clip(window, node));
  const holders = holdersOf(node, monitored, layout, windows, fleet, warn);
  const rowOf = (
    window: Interval,
    { device, grid }: DeviceGrid,
    holder?: Partial<ExportedReading>,
  ): ExportedReading[] => {
    const means = meansOver(window, fleet.hour.start, () => [grid]);
    return means.samples > 0
      ? [{ ...window, node: node.name, uuid: `${node.name}/neuron${device}`, ...holder, ...means }]
      : [];
  };
  const heldTimes = (device: number, but?: Holder): Interval[] =>
    holders.flatMap((each) => (each !== but && each.devices.some((own) => own.device === device) ? each.windows : []));
  const heldRows = holders.flatMap((holder) => {
    const [{ namespace, name: pod }] = holder.states;
    return holder.devices.flatMap((own) =>
      holder.windows.flatMap((window) => {
        const shared = heldTimes(own.device, holder).some((other) => overlapSeconds(other, window) > 0) || undefined;
        return rowOf(window, own, { namespace, pod, shared });
      }),
    );
  });
  const everyStep = heard.steps().map((step) => ({ step, sources }));
  const otherRows = allDevices(everyStep, layout).flatMap((each) =>
    windows.flatMap((window) => without(window, heldTimes(each.device))).flatMap((window) => rowOf(window, each)),
  );
  return [...heldRows, ...otherRows];
}
