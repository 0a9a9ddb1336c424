// Adds one workload's lines up as a receipt: who ran it, when, on what, and how it ended.

import { at, entry, keyOf, present } from "../../core/collections.js";
import type { Hours } from "../../core/devices.js";
import { type Money, plus, sumBy, withCents } from "../../core/money.js";
import { coveredSeconds, formatTime, HOUR, type Interval } from "../../core/time.js";
import type { LedgerLine } from "../ledger/line.js";
import { isSetback, outcomeOf, type PodOutcomes, podId, SETBACKS } from "../ledger/outcomes.js";
import { neuronSecondsOf, noUse } from "../ledger/use.js";
import { hoursOf, meanRate, tidy } from "../statement/figures.js";
import { addHolding, meanUtilization } from "../usage/busy.js";
import { OUTCOMES, type Outcome } from "../usage/records.js";
import { workloadOf } from "../usage/workload.js";

/** It covers the workload's hours in one month. */
export interface Receipt extends Hours, Pick<LedgerLine, "cluster" | "namespace"> {
  readonly workload: string;
  /** Set if all these pods have one controller, which may be only a part of the workload. */
  readonly controller: string | null;
  readonly teams: readonly string[];
  readonly users: readonly string[];
  readonly queues: readonly string[];
  readonly instanceTypes: readonly string[];
  readonly start: string;
  readonly end: string;
  /** The time in which any of its pods ran, and the mean number of GPUs that they held then. */
  readonly hours: number;
  readonly gpus: number;
  readonly neuronDevices?: number;
  /** Without CPU and memory. Null over a mix of GPUs and Neuron devices. */
  readonly ratePerGpuHour: number | null;
  readonly utilization: number | null;
  /** That of the pods which ended last. Null if one of them still runs, or its end was not reported. */
  readonly outcome: Outcome | null;
  /** Pods that started in the place of one that had not finished. Null if no pod has an outcome. */
  readonly retries: number | null;
  /** They add up to `total`. */
  readonly outcomes: readonly { readonly outcome: Outcome | null; readonly pods: number; readonly amount: Money }[];
  readonly total: Money;
}

interface PodRun {
  readonly outcome: Outcome | null;
  /** In the order of time, with those that touch joined. */
  readonly stays: { start: number; end: number }[];
  cost: Money;
}

export class ReceiptWriter {
  readonly #pods = new Map<string, PodRun>();
  readonly #use = noUse();
  readonly #names = { team: names(), user: names(), queue: names(), instanceType: names(), controller: names() };
  #gpuCost: Money = 0n;
  #first: LedgerLine | undefined;
  #hasSeveral = false;

  constructor(private readonly outcomes: PodOutcomes) {}

  /** @param line Of a pod. They come in the order of time. */
  add(line: LedgerLine): void {
    this.#first ??= line;
    this.#hasSeveral ||= runOf(line) !== runOf(this.#first);
    if (this.#hasSeveral) return;
    for (const field of NAMED) this.#names[field].add(line[field]);
    const pod = entry(
      this.#pods,
      podId(line),
      (): PodRun => ({ outcome: outcomeOf(line, this.outcomes), stays: [], cost: 0n }),
    );
    pod.cost = plus(pod.cost, line.cost);
    const [start, end, last] = [line.podStart ?? line.hour, line.podEnd ?? line.hour + HOUR, pod.stays.at(-1)];
    if (last && start <= last.end)
      Object.assign(last, { start: Math.min(last.start, start), end: Math.max(last.end, end) });
    else pod.stays.push({ start, end });
    if (line.kind !== "gpu") return;
    addHolding(this.#use, line.gpuSeconds, line.utilization);
    this.#use.neuronSeconds += neuronSecondsOf(line);
    this.#gpuCost = plus(this.#gpuCost, line.cost);
  }

  /** Null unless the lines are those of exactly one workload. @param amount What they come to, in cents. */
  finish(amount: Money): Receipt | null {
    const first = this.#first;
    if (!first || this.#hasSeveral) return null;
    const all = [...this.#pods.values()];
    const pods = all.map(({ outcome, stays }) => ({
      outcome,
      start: at(stays, 0).start,
      end: at(stays, stays.length - 1).end,
    }));
    const start = pods.reduce((earliest, pod) => Math.min(earliest, pod.start), Infinity);
    const end = pods.reduce((latest, pod) => Math.max(latest, pod.end), start);
    const seconds = coveredSeconds(all.flatMap(({ stays }) => stays));
    const { gpuSeconds, neuronSeconds } = this.#use;
    const named = (field: (typeof NAMED)[number]): string[] => present([...this.#names[field]]).sort();
    const groups = [...OUTCOMES, null]
      .map((outcome) => ({ outcome, some: all.filter((pod) => pod.outcome === outcome) }))
      .filter(({ some }) => some.length > 0);
    const last = pods.filter((pod) => pod.end === end).map(({ outcome }) => outcome);
    return {
      ...{ cluster: first.cluster, namespace: first.namespace, workload: workloadOf(first) },
      controller: this.#names.controller.size === 1 ? first.controller : null,
      ...{ teams: named("team"), users: named("user"), queues: named("queue"), instanceTypes: named("instanceType") },
      ...{ start: formatTime(start), end: formatTime(end), hours: tidy(seconds / HOUR) },
      gpus: tidy((gpuSeconds - neuronSeconds) / seconds),
      ...(neuronSeconds > 0 && { neuronDevices: tidy(neuronSeconds / seconds) }),
      ...hoursOf(this.#use),
      ratePerGpuHour: tidy(meanRate(this.#gpuCost, this.#use)),
      utilization: tidy(meanUtilization(this.#use)),
      outcome: last.includes(null) ? null : (SETBACKS.find((each) => last.includes(each)) ?? "succeeded"),
      retries: pods.some(({ outcome }) => outcome !== null) ? retriesOf(pods) : null,
      outcomes: withCents(groups, ({ some }) => sumBy(some, ({ cost }) => cost), amount).map(
        ([{ outcome, some }, amount]) => ({ outcome, pods: some.length, amount }),
      ),
      total: amount,
    };
  }
}

const NAMED = ["team", "user", "queue", "instanceType", "controller"] as const;
const names = () => new Set<string | null>();

function runOf(line: LedgerLine): string {
  return keyOf(line.cluster, line.namespace, workloadOf(line));
}

/** Each pod that did not finish is made up for by one that starts after it, at most. */
function retriesOf(pods: readonly (Interval & { readonly outcome: Outcome | null })[]): number {
  const ends = pods.flatMap(({ outcome, end }) => (isSetback(outcome) ? end : [])).sort((a, b) => a - b);
  let retries = 0;
  for (const { start } of pods.toSorted((a, b) => a.start - b.start))
    if (start >= (ends[retries] ?? Infinity)) retries++;
  return retries;
}
