// Adds up the month's GPU cost by purpose, and by training run.

import { median } from "d3-array";
import { at, entry, keyOf, largestFirst, ratio } from "../../../core/collections.js";
import type { Hours } from "../../../core/devices.js";
import {
  fromDollars,
  type Money,
  perUnit,
  plus,
  roundToCents,
  sumBy,
  toDollars,
  withCents,
} from "../../../core/money.js";
import { formatTime, HOUR, hoursIn, type Instant } from "../../../core/time.js";
import type { WorkloadDay } from "../../activity/day-evidence.js";
import { PURPOSES, type Purpose } from "../../activity/purpose.js";
import { addUse, type DeviceTime, noUse, type Use } from "../../ledger/use.js";
import { hoursOf, tidy } from "../../statement/figures.js";
import { meanUtilization } from "../../usage/busy.js";
import { lastHourOf } from "../workloads.js";

const MOST_RUNS = 100;

/** A part of the month's `gpu` cost. */
export interface PurposeCost extends Hours {
  readonly purpose: Purpose;
  readonly cost: Money;
  /** Of the cost. */
  readonly share: number | null;
  /** The share of its hours that a label names, rather than the workload's kind. */
  readonly labelled: number | null;
}

type RunName = Pick<WorkloadDay, "team" | "cluster" | "namespace" | "workload">;

/** The part of one training workload that fell within the month. */
export interface TrainingRun extends RunName, Hours {
  /** To the hour. */
  readonly start: string;
  readonly end: string;
  /** One, but for a CronJob, whose runs are told apart by the hours between them. */
  readonly runs: number;
  readonly cost: Money;
  readonly costPerRun: Money;
  readonly utilization: number | null;
}

export interface TrainingRuns {
  readonly count: number;
  readonly cost: Money;
  readonly medianCost: Money | null;
  /** Up to a hundred, by the cost of one run. */
  readonly costliest: readonly TrainingRun[];
}

type PurposeSums = DeviceTime & { cost: Money; labelledSeconds: number };

interface RunSums extends Use {
  readonly name: RunName;
  start: Instant;
  end: Instant;
  cost: Money;
  /** The hours in which a CronJob ran. */
  readonly hours: Set<Instant> | null;
}

export class Spending {
  readonly #purposes = new Map<Purpose, PurposeSums>();
  readonly #runs = new Map<string, RunSums>();

  add(day: WorkloadDay, midnight: Instant): void {
    const { role, cost, use } = day;
    const make = (): PurposeSums => ({ cost: 0n, gpuSeconds: 0, neuronSeconds: 0, labelledSeconds: 0 });
    const sums = entry(this.#purposes, role?.purpose ?? "unknown", make);
    sums.cost = plus(sums.cost, cost);
    sums.gpuSeconds += use.gpuSeconds;
    sums.neuronSeconds += use.neuronSeconds;
    if (role?.labelled) sums.labelledSeconds += use.gpuSeconds;
    if (role?.purpose === "training") this.#addRun(day, midnight);
  }

  /** @param gpuCost The statement's, which they add up to. */
  purposes(gpuCost: Money): PurposeCost[] {
    const all = PURPOSES.flatMap((purpose) => {
      const sums = this.#purposes.get(purpose);
      return sums ? [{ purpose, ...sums }] : [];
    });
    const whole = toDollars(sumBy(all, ({ cost }) => cost));
    return withCents(all, ({ cost }) => cost, gpuCost).map(
      ([{ purpose, cost, gpuSeconds, neuronSeconds, labelledSeconds }, cents]) => ({
        purpose,
        cost: cents,
        ...hoursOf({ gpuSeconds, neuronSeconds }),
        share: tidy(ratio(toDollars(cost), whole)),
        labelled: tidy(ratio(labelledSeconds, gpuSeconds)),
      }),
    );
  }

  trainingRuns(purposes: readonly PurposeCost[]): TrainingRuns {
    const all = largestFirst(this.#runs.values(), (run) => perUnit(run.cost, runsOf(run)));
    const costs = all.flatMap((run) => Array<Money>(runsOf(run)).fill(perUnit(run.cost, runsOf(run))));
    const middle = median(costs, toDollars);
    return {
      count: costs.length,
      cost: purposes.find(({ purpose }) => purpose === "training")?.cost ?? 0n,
      medianCost: middle === undefined ? null : roundToCents(fromDollars(middle)),
      costliest: all.slice(0, MOST_RUNS).map(trainingRunOf),
    };
  }

  #addRun({ team, cluster, namespace, workload, cost, use, hours }: WorkloadDay, midnight: Instant): void {
    const start = midnight + at(hoursIn(hours), 0) * HOUR;
    const end = midnight + (lastHourOf(hours) + 1) * HOUR;
    const run = entry(this.#runs, keyOf(team, cluster, namespace, workload), (): RunSums => {
      const cronHours = workload.startsWith("CronJob/") ? new Set<Instant>() : null;
      return { name: { team, cluster, namespace, workload }, start, end, cost: 0n, ...noUse(), hours: cronHours };
    });
    if (run.hours) for (const hour of hoursIn(hours)) run.hours.add(midnight + hour * HOUR);
    run.start = Math.min(run.start, start);
    run.end = Math.max(run.end, end);
    run.cost = plus(run.cost, cost);
    addUse(run, use);
  }
}

function runsOf({ hours }: RunSums): number {
  return hours ? [...hours].filter((hour) => !hours.has(hour - HOUR)).length : 1;
}

function trainingRunOf(run: RunSums): TrainingRun {
  const runs = runsOf(run);
  return {
    ...run.name,
    start: formatTime(run.start),
    end: formatTime(run.end),
    runs,
    cost: roundToCents(run.cost),
    costPerRun: roundToCents(perUnit(run.cost, runs)),
    ...hoursOf(run),
    utilization: tidy(meanUtilization(run)),
  };
}
