import { entry, TotalsByName } from "../../core/collections.js";
import type { Money } from "../../core/money.js";
import type { Note } from "../../core/notes.js";
import type { Day, Instant } from "../../core/time.js";
import type { BillPart } from "../bill/aws/priced-day.js";
import type { PurchaseOption } from "../bill/aws/rows.js";
import type { Costs } from "../bill/costs.js";
import { labelsMatcher, matcher } from "../policy/labels.js";
import type { Policy } from "../policy/schema.js";
import type { PodRecord } from "../usage/records.js";
import type { Kind, LedgerLine } from "./line.js";
import { capacitySeconds, type Placement } from "./placement.js";
import { addLine, noUse, type Use } from "./use.js";

export interface Cell {
  readonly team: string;
  readonly kind: Kind;
  readonly cluster: string | null;
  readonly account: string | null;
  cost: Money;
}

export interface TeamDay {
  readonly team: string;
  readonly use: Use;
  usageCost: Money;
  /** Card time whose owner is only its namespace's name. */
  unownedSeconds: number;
}

/** The observed node-hours of one pool, instance type and purchase option. */
export interface PoolDay {
  readonly cluster: string;
  readonly pool: string;
  readonly instanceType: string | null;
  readonly model: string | null;
  readonly purchaseOption: PurchaseOption;
  capacitySeconds: number;
  /** As billed, before a pool rate moves any of it between nodes. */
  cost: Money;
  listCost: Money;
  readonly held: Use;
  reservedSeconds: number;
  idleSeconds: number;
  idleCost: Money;
}

export interface NamespaceDay {
  readonly cluster: string | null;
  readonly namespace: string;
  readonly team: string;
  gpuSeconds: number;
  /** Volumes that fell through to the namespace's name, for want of a pod to tell its team. */
  unownedStorage: Money;
}

/** A day's lines added up: all that settling the month reads. Its size does not grow with pods or nodes. */
export interface DaySummary {
  readonly day: Day;
  readonly cells: readonly Cell[];
  readonly teams: readonly TeamDay[];
  readonly pools: readonly PoolDay[];
  readonly namespaces: readonly NamespaceDay[];
  /** Holdings under the allowance's labels, by team and hour. */
  readonly allowance: readonly { readonly team: string; readonly hour: Instant; gpuSeconds: number; cost: Money }[];
  /** The `gpu` cost of the workloads that a product names. */
  readonly products: readonly { readonly name: string; readonly metric: string; cost: Money }[];
  readonly parts: readonly (Costs & { readonly part: BillPart })[];
  readonly blockCost: Money;
  readonly rateCardCost: Money;
  readonly untaggedOutside: Money;
  readonly notes: readonly Note[];
}

type FromLines = Pick<DaySummary, "cells" | "teams" | "pools" | "namespaces" | "allowance" | "products">;

export class Summarizer {
  readonly #cells = new TotalsByName<Cell>();
  readonly #teams = new Map<string, TeamDay>();
  readonly #pools = new TotalsByName<PoolDay>();
  readonly #namespaces = new TotalsByName<NamespaceDay>();
  readonly #allowance = new TotalsByName<DaySummary["allowance"][number]>();
  readonly #allowed = new Set<LedgerLine>();
  readonly #isAllowed: ((labels: PodRecord["labels"]) => boolean) | undefined;
  readonly #products;

  constructor(policy: Policy) {
    this.#isAllowed = policy.allowance && labelsMatcher(policy.allowance.labels);
    this.#products = policy.products.flatMap(({ name, metric, team, workloads }) =>
      workloads ? [{ team, tests: workloads.map(matcher), sum: { name, metric, cost: 0n } }] : [],
    );
  }

  /** Call before any rule changes the placement's cost. */
  addPlacement(placement: Placement): void {
    const pool = this.#poolOf(placement.origin, placement.model);
    pool.capacitySeconds += capacitySeconds(placement);
    pool.cost += placement.costs.cost;
    pool.listCost += placement.costs.listCost;
  }

  markHolding(line: LedgerLine, pod: PodRecord): void {
    if (this.#isAllowed?.({ ...pod.namespaceLabels, ...pod.labels })) this.#allowed.add(line);
  }

  addHour(lines: readonly LedgerLine[]): void {
    for (const line of lines) {
      const { team, kind, cluster, account, cost } = line;
      this.#cells.of([team, kind, cluster, account], () => ({
        team,
        kind,
        cluster,
        account,
        cost: 0n,
      })).cost += cost;
      if (kind === "gpu") {
        this.#addHolding(line);
      } else if (kind === "idle") {
        const pool = this.#poolOf(line);
        pool.idleSeconds += line.gpuSeconds;
        pool.idleCost += cost;
      } else if (kind === "reserved") {
        this.#poolOf(line).reservedSeconds += line.gpuSeconds;
      } else if (kind === "storage" && line.ownerSource === "namespace") {
        this.#namespaceOf(line).unownedStorage += cost;
      }
    }
    this.#allowed.clear();
  }

  finish(): FromLines {
    return {
      cells: this.#cells.values,
      teams: [...this.#teams.values()],
      pools: this.#pools.values,
      namespaces: this.#namespaces.values,
      allowance: this.#allowance.values,
      products: this.#products.map((product) => product.sum),
    };
  }

  #addHolding(line: LedgerLine): void {
    const { team, hour, gpuSeconds, cost, workload } = line;
    const day = entry(this.#teams, team, () => ({ team, use: noUse(), usageCost: 0n, unownedSeconds: 0 }));
    addLine(day.use, line);
    day.usageCost += line.usageCost ?? cost;
    if (line.ownerSource === "namespace") day.unownedSeconds += gpuSeconds;
    addLine(this.#poolOf(line).held, line);
    this.#namespaceOf(line).gpuSeconds += gpuSeconds;
    if (this.#allowed.has(line)) {
      const allowed = this.#allowance.of([team, hour], () => ({ team, hour, gpuSeconds: 0, cost: 0n }));
      allowed.gpuSeconds += gpuSeconds;
      allowed.cost += cost;
    }
    for (const product of this.#products) {
      const named = (test: (name: string | undefined) => boolean): boolean =>
        test(workload ?? undefined) || test(workload?.split("/")[1]);
      if (product.team === team && product.tests.some(named)) product.sum.cost += cost;
    }
  }

  #poolOf({ cluster, pool, instanceType, purchaseOption }: Placement["origin"], model: string | null = null): PoolDay {
    return this.#pools.of([cluster, pool, instanceType, purchaseOption], () => ({
      cluster: cluster ?? "",
      pool: pool ?? "",
      instanceType,
      model,
      purchaseOption: purchaseOption ?? "mixed",
      capacitySeconds: 0,
      cost: 0n,
      listCost: 0n,
      held: noUse(),
      reservedSeconds: 0,
      idleSeconds: 0,
      idleCost: 0n,
    }));
  }

  #namespaceOf({ cluster, namespace, team }: LedgerLine): NamespaceDay {
    const make = (): NamespaceDay => ({ cluster, namespace: namespace ?? "", team, gpuSeconds: 0, unownedStorage: 0n });
    return this.#namespaces.of([cluster, namespace, team], make);
  }
}
