import { entry, keyOf, largestFirst, ratio } from "../../core/collections.js";
import { type Money, plus, sumBy, toDollars } from "../../core/money.js";
import type { Day } from "../../core/time.js";
import { counted } from "../../core/words.js";
import { addUse, noUse, sumUse, type Use } from "../ledger/use.js";
import type { DayActivity, TeamHours } from "./day-activity.js";
import { poolTitle } from "./pool-months.js";

/** Holdings added up under one name. */
export interface NamedCost {
  readonly name: string;
  /** Where it ran. */
  readonly place: string;
  cost: Money;
  readonly use: Use;
}

export interface TeamMonth {
  readonly workloads: Map<string, NamedCost>;
  readonly namespaces: Map<string, NamedCost>;
  readonly pools: Map<string, NamedCost>;
  /** By the JSON text of all the chosen labels together. */
  readonly labelSets: Map<string, NamedCost>;
  readonly hours: Map<Day, TeamHours>;
}

/** Adds a day to the teams' months, so that the days need not be held together. */
export function addActivity(months: Map<string, TeamMonth>, { day, workloads, teams }: DayActivity): void {
  const monthOf = (team: string): TeamMonth =>
    entry(months, team, () => ({
      workloads: new Map(),
      namespaces: new Map(),
      pools: new Map(),
      labelSets: new Map(),
      hours: new Map(),
    }));
  for (const hours of teams) monthOf(hours.team).hours.set(day, hours);
  for (const each of workloads) {
    const month = monthOf(each.team);
    const [cluster, namespace] = [each.cluster ?? "", each.namespace ?? ""];
    addCost(month.workloads, each.workload, `${cluster}/${namespace}`, each);
    addCost(month.namespaces, namespace, cluster, each);
    addCost(month.pools, poolTitle({ cluster, pool: each.pool }), "", each);
    addCost(month.labelSets, each.labels ?? "{}", "", each);
  }
}

/** By the value of one label; the name is empty for pods that lack it. */
export function byLabel({ labelSets }: TeamMonth, label: string): NamedCost[] {
  const values = new Map<string, NamedCost>();
  for (const set of labelSets.values()) {
    const labels = new Map<string, string>(Object.entries(JSON.parse(set.name)));
    addCost(values, labels.get(label) ?? "", "", set);
  }
  return [...values.values()];
}

/** The costliest, and the rest added up as one. If only one would be left over, it keeps its own name. */
export function costliestWithRest(all: Iterable<NamedCost>, most: number): NamedCost[] {
  const ranked = largestFirst(all, ({ cost }) => cost);
  if (ranked.length <= most + 1) return ranked;
  const rest = ranked.splice(most);
  const [cost, use] = [sumBy(rest, (each) => each.cost), sumUse(rest.map((each) => each.use))];
  return [...ranked, { name: counted(rest.length, "other"), place: "", cost, use }];
}

/** The workloads by the dollars that their GPUs cost while they were not busy, most first. */
export function leastUsed(months: ReadonlyMap<string, TeamMonth>): (NamedCost & { team: string; unused: number })[] {
  const all = [...months].flatMap(([team, { workloads }]) =>
    [...workloads.values()].flatMap((workload) => {
      const { readSeconds, usedSeconds, gpuSeconds } = workload.use;
      const unused = toDollars(workload.cost) * (ratio(readSeconds - usedSeconds, gpuSeconds) ?? 0);
      return unused >= 0.01 ? [{ ...workload, team, unused }] : [];
    }),
  );
  return largestFirst(all, ({ unused }) => unused);
}

function addCost(costs: Map<string, NamedCost>, name: string, place: string, more: { cost: Money; use: Use }): void {
  const sums = entry(costs, keyOf(name, place), (): NamedCost => ({ name, place, cost: 0n, use: noUse() }));
  sums.cost = plus(sums.cost, more.cost);
  addUse(sums.use, more.use);
}
