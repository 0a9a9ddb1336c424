import * as z from "zod";
import { dollars, duration, fraction, team, text, time } from "./fields.js";

export const ALERT_KINDS = [
  "idle-gpu",
  "idle-capacity",
  "cost-anomaly",
  "rate-change",
  "long-job",
  "budget",
  "stale-exports",
  "stale-bill",
  "tie-out",
  "stalled-job",
  "unavailable-gpus",
] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

const enabled = z.boolean().default(true);
const percent = z.number().min(0).max(100);
const period = duration.refine((seconds) => seconds > 0, "must be longer than nothing");

const idleGpu = z.strictObject({
  enabled,
  below: percent.default(20).describe("Utilization, in percent, that every signal must stay under."),
  for: period.prefault("30m"),
  memoryFree: fraction.default(0.5).describe("More than this share of the GPU's memory must be free."),
  loaded: z
    .strictObject({ below: percent.default(1), for: period.prefault("24h") })
    .prefault({})
    .describe("The test that holds whatever the memory: a loaded model with no traffic."),
  startup: duration.prefault("15m").describe("A new pod's readings do not count for this long."),
  minMonthlyCost: dollars.prefault(100).describe("Idleness worth less is left to the weekly summary."),
});

const idleCapacity = z.strictObject({
  enabled,
  above: fraction.default(0.25).describe("The share of a pool's GPUs that nobody holds, or of a block that is empty."),
  for: period.prefault("2h"),
  minMonthlyCost: dollars.prefault(100),
  emptyNodesMonthlyCost: dollars
    .prefault(50_000)
    .describe("Whole empty nodes worth more than this alert at any share."),
});

const costAnomaly = z.strictObject({
  enabled,
  times: z.number().min(1).default(1.4).describe("The day must cost at least this many times its usual figure."),
  deviations: z.number().min(0).default(2.6).describe("And lie this many of its own deviations above that figure."),
  minRise: dollars.prefault(100).describe("And exceed it by this many dollars."),
});

const rateChange = z.strictObject({
  enabled,
  by: fraction.default(0.1).describe("The least shift, up or down, as a share of the earlier rate."),
  days: z.int().min(1).max(7).default(3),
  minMonthlyCost: dollars.prefault(100),
});

const longJob = z.strictObject({
  enabled,
  times: z.number().min(1).default(10).describe("How many times longer than the median of its earlier runs."),
  runs: z.int().min(1).max(10).default(3).describe("How many earlier runs there must be."),
  minCost: dollars.prefault(100),
});

const stalledJob = z.strictObject({
  enabled,
  for: period.prefault("1h").describe("How long every GPU of the job must be under `idleGpu.loaded.below`."),
  minMonthlyCost: dollars.prefault(100),
});

const mute = z
  .strictObject({
    kind: z.enum(ALERT_KINDS).optional(),
    team: team.optional(),
    cluster: text.optional().describe("A name or a pattern with *."),
    pool: text.optional().describe("A name or a pattern with *."),
    namespace: text.optional().describe("A name or a pattern with *."),
    workload: text.optional().describe("Such as Deployment/ranker, or ranker, or a pattern with *."),
    until: time.describe("Alerts come back from this UTC date or time."),
    reason: text.optional(),
  })
  .refine(
    ({ kind, team, cluster, pool, namespace, workload }) => kind ?? team ?? cluster ?? pool ?? namespace ?? workload,
    {
      error: "needs at least one of `kind`, `team`, `cluster`, `pool`, `namespace` and `workload`",
    },
  );

export const alerts = z.strictObject({
  idleGpu: idleGpu.prefault({}),
  idleCapacity: idleCapacity.prefault({}),
  costAnomaly: costAnomaly.prefault({}),
  rateChange: rateChange.prefault({}),
  longJob: longJob.prefault({}),
  stalledJob: stalledJob.prefault({}),
  unavailableGpus: z.strictObject({ enabled, for: period.prefault("30m") }).prefault({}),
  budget: z.strictObject({ enabled }).prefault({}),
  staleExports: z.strictObject({ enabled, after: period.prefault("3h") }).prefault({}),
  staleBill: z.strictObject({ enabled, after: period.prefault("48h") }).prefault({}),
  tieOut: z.strictObject({ enabled }).prefault({}),
  remind: z.strictObject({ after: period.prefault("1d"), every: period.prefault("7d") }).prefault({}),
  weeklySummary: z.strictObject({ enabled }).prefault({}),
  mute: z.array(mute).default([]).describe("An alert is muted when all the conditions of an entry hold."),
  chat: z
    .strictObject({
      shared: z.boolean().default(false).describe("One topic that gets every alert."),
      teams: z.array(team).max(40).default([]).describe("Teams that get a topic of their own."),
    })
    .prefault({})
    .describe("SNS topics in the format that Amazon Q takes for Slack and Microsoft Teams."),
});

export type AlertSettings = z.output<typeof alerts>;
