// What the GPUs did on a day.

import * as z from "zod";
import { PROVIDERS } from "../../core/clouds.js";
import { at } from "../../core/collections.js";
import type { DayActivity, TeamHours } from "../../domain/activity/day-activity.js";
import { PURPOSES } from "../../domain/activity/purpose.js";
import { OWNER_SOURCES } from "../../domain/policy/ownership.js";
import type { BusyTime } from "../../domain/usage/busy.js";
import { Format } from "../files.js";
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

export const ACTIVITY = new Format<DayActivity>(z.object({ day, workloads, teams: z.array(teamHours), evidence }), {
  format: 1,
  layout: "gzip",
});
