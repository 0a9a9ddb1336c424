// Decides which rows dcgm-exporter's samples give for each device and holder.

import { groupBy, keyOf } from "../../core/collections.js";
import { type Interval, overlapSeconds } from "../../core/time.js";
import type { Fleet } from "../fleet.js";
import { clip, union, without } from "../intervals.js";
import type { Warn } from "../observation.js";
import type { ExportedReading } from "../records.js";
import { type Device, type DeviceHolder, holdersOf } from "./holders.js";
import { nodeOf } from "./named-pods.js";
import { type DeviceSeries, type HourOfSamples, SampleGrid } from "./readings.js";
import { meansOver, timeCoveredBy, windowsOf } from "./windows.js";

type SeriesOnNode = DeviceSeries & { readonly node: string };
type SeriesGroup = readonly [SeriesOnNode, ...SeriesOnNode[]];

/** One row for each device, holder and half hour. */
export function dcgmRecords(readings: HourOfSamples, fleet: Fleet, warn: Warn): ExportedReading[] {
  if (readings.impossible > 0) {
    warn("impossible-readings", "dcgm-exporter gave values that no card can produce. They count as no reading.");
  }
  const placed = readings.all().flatMap((reading) => {
    const node = nodeOf(reading, fleet);
    if (node) return [{ ...reading, node }];
    warn(
      "unmatched-readings",
      `Readings of card ${reading.identity.uuid} match no GPU node (host: ${reading.identity.hosts[0] ?? "none"}), so they ` +
        "are left out. Set NODE_NAME on dcgm-exporter, or name the label that holds the node with --dcgm-node-label.",
    );
    return [];
  });
  return [...groupBy(placed, ({ node }) => node)].flatMap(([node, series]) => {
    const devices = [...groupBy(series, ({ identity }) => keyOf(identity.uuid, identity.migId)).values()];
    const holders = holdersOf(devices, node, fleet, warn);
    const cards = groupBy(devices, ([{ identity }]) => identity.uuid);
    return [...cards.values()].flatMap((card) => cardRecords(card, holders, fleet.hour));
  });
}

function cardRecords(
  devices: readonly SeriesGroup[],
  holders: ReadonlyMap<Device, readonly DeviceHolder[]>,
  hour: Interval,
): ExportedReading[] {
  const whole = SampleGrid.highest(devices.flat().map(({ grid }) => grid));
  const instances = devices.flat().filter(({ identity }) => identity.migId !== undefined);
  const carved = union(instances.flatMap(({ grid }) => timeCoveredBy(grid, hour)));
  // A card's own row beside those of its MIG instances would count their work twice.
  return devices.flatMap((series) =>
    deviceRecords(series, holders.get(series) ?? [], whole, series[0].identity.migId ? [] : carved, hour),
  );
}

function deviceRecords(
  series: SeriesGroup,
  known: readonly DeviceHolder[],
  card: SampleGrid,
  hidden: readonly Interval[],
  hour: Interval,
): ExportedReading[] {
  const [{ node, identity }] = series;
  const device = SampleGrid.highest(series.map(({ grid }) => grid));
  const windows = windowsOf(device, hour, hidden);
  const holders = known.map(({ states, grids }) => ({
    pod: states[0],
    held: union(states),
    own: grids.length > 0 ? SampleGrid.highest(grids) : device,
  }));
  const rowsOf = (window: Interval, own: SampleGrid, holder?: Partial<ExportedReading>): ExportedReading[] => {
    // Power belongs to the card. For the rest, a newer exporter tells one sharer's use from another's.
    const means = meansOver(window, hour.start, (field) => (field === "power_w" ? [card] : [own, device]));
    return means.samples > 0
      ? [{ ...window, node, uuid: identity.uuid, mig_id: identity.migId, ...holder, ...means }]
      : [];
  };
  const heldRows = holders.flatMap(({ pod, held, own }) => {
    const others = holders.flatMap((other) => (other.pod === pod ? [] : other.held));
    return windows
      .flatMap((window) => held.flatMap((interval) => clip(interval, window)))
      .flatMap((window) => {
        const shared = others.some((other) => overlapSeconds(other, window) > 0) || undefined;
        return rowsOf(window, own, { namespace: pod.namespace, pod: pod.name, shared });
      });
  });
  const allHeld = holders.flatMap(({ held }) => held);
  return [
    ...heldRows,
    ...windows.flatMap((window) => without(window, allHeld)).flatMap((free) => rowsOf(free, device)),
  ];
}
