// What the GPUs did on a day.

import { range } from "d3-array";
import * as z from "zod";
import { PROVIDERS } from "../../core/clouds.js";
import { at } from "../../core/collections.js";
import { gunzipped } from "../../core/input/gzip.js";
import type { DayActivity, TeamHours } from "../../domain/activity/day-activity.js";
import { PURPOSES } from "../../domain/activity/purpose.js";
import { OWNER_SOURCES } from "../../domain/policy/ownership.js";
import type { BusyTime } from "../../domain/usage/busy.js";
import { type FileRef, Format, getFile, gzipped } from "../files.js";
import { splitFirstLine, withFirstLine } from "../json-line.js";
import type { ObjectStore } from "../object-store.js";
import { use } from "./day.js";
import {
  day,
  each,
  listOf,
  longListOf,
  mapped,
  money,
  number,
  numberOrNull,
  purchaseOption,
  storedMoney,
  text,
  textOrNull,
} from "./fields.js";

const hourly = z.array(number).length(24);

const footprint = z.object({
  ...each(number, "size", "cards", "host", "vcpus", "memoryGib", "peakUtilization", "peakMemoryMib"),
  ...{ deviceMemoryMib: numberOrNull, otherPods: z.boolean(), pods: hourly, idle: hourly, idleNodes: z.array(text) },
  ...{ video: z.literal(true).optional(), load: hourly.optional() },
  idlePods: z.array(z.object({ pod: text, node: text, hours: number, nodeHours: number })).optional(),
});

const workload = z.object({
  ...{ team: text, workload: text, cost: money, use, hours: number, footprint: footprint.nullable() },
  ...each(textOrNull, "cluster", "pool", "instanceType", "namespace", "labels"),
  ...{ controllers: z.array(text).optional(), queue: text.optional() },
  ownerSource: z.enum(OWNER_SOURCES).nullable(),
  sharing: z.enum(["whole", "mig", "time-sliced", "fraction"]).nullable(),
  role: z.object({ purpose: z.enum(PURPOSES), labelled: z.boolean(), notebook: z.boolean() }).nullable(),
});

const workloads = longListOf(workload, (day) => ({ ...day, cost: storedMoney(day.cost) }));

const busyColumns = each(hourly, "gpuSeconds", "readSeconds", "usedSeconds");
export const teamHours = mapped(
  z.object({ team: text, ...busyColumns }),
  ({ team, gpuSeconds, readSeconds, usedSeconds }): TeamHours => ({
    team,
    hours: gpuSeconds.map((held, hour) => ({
      gpuSeconds: held,
      readSeconds: at(readSeconds, hour),
      usedSeconds: at(usedSeconds, hour),
    })),
  }),
  ({ team, hours }) => {
    const column = (field: keyof BusyTime): number[] => hours.map((hour) => hour[field]);
    return {
      team,
      gpuSeconds: column("gpuSeconds"),
      readSeconds: column("readSeconds"),
      usedSeconds: column("usedSeconds"),
    };
  },
);

const commitment = z.enum([...purchaseOption.exclude(["on-demand", "spot"]).options, "capacity-reservation"]);

const groups = listOf({
  ...{ cluster: text, pool: text, cards: number, unlisted: z.array(text) },
  ...each(textOrNull, "instanceType", "region", "model"),
  scaler: z.enum(["karpenter", "node-group"]).nullable(),
  bought: z.array(z.object({ option: purchaseOption, commitment: commitment.nullable(), nodeHours: hourly })),
  ...each(hourly, "nodesInUse", "heldGpuHours", "reservedGpuHours"),
  unavailableGpuHours: hourly.optional(),
  queued: z.object(each(hourly, "pods", "longestSeconds")).optional(),
  demand: z.array(z.object({ size: number, pods: hourly })),
});

const evidence = z.object({
  ...{ paidHours: number, observed: listOf({ cluster: text, hours: number }), groups },
  quotas: listOf({ cluster: text, namespace: text, gpus: number, hours: number, peaks: hourly }),
  unused: listOf({
    provider: z.enum(PROVIDERS).default("aws"),
    ...each(textOrNull, "instanceType", "resourceId"),
    purchaseOption: purchaseOption.nullable(),
    cost: money,
    hours: number,
  }),
});

const FIRST_LINE = new Format<DayActivity>(z.object({ day, workloads, teams: z.array(teamHours), evidence }), {
  format: 1,
});
const FURTHER_LINE = new Format(z.object({ workloads }), { format: 1 });
const WORKLOADS_A_LINE = 5000;

/** Gzipped JSON. A large day's workloads go on in further lines, so that its text is never made or parsed whole. */
export function encodeActivity(activity: DayActivity): Uint8Array {
  const lines = range(0, Math.max(1, activity.workloads.length), WORKLOADS_A_LINE).map((first) => {
    const some = { ...activity, workloads: activity.workloads.slice(first, first + WORKLOADS_A_LINE) };
    return gzipped(withFirstLine((first === 0 ? FIRST_LINE : FURTHER_LINE).encode(some), []));
  });
  return Buffer.concat(lines);
}

/** @param bytes Checked against their hash. @throws UnreadableFile */
export function decodeActivity(bytes: Uint8Array, place: string): DayActivity {
  let [line, rest] = splitFirstLine(gunzipped(bytes));
  const activity = FIRST_LINE.decode(line, place);
  const parts = [activity.workloads];
  while (rest.length > 0) {
    [line, rest] = splitFirstLine(rest);
    parts.push(FURTHER_LINE.decode(line, place).workloads);
  }
  return { ...activity, workloads: parts.flat() };
}

export async function readActivity(store: ObjectStore, file: FileRef): Promise<DayActivity> {
  return decodeActivity(await getFile(store, file), store.locate(file.key));
}
