import { largestFirst } from "../../core/collections.js";
import { abs, type Money, plus } from "../../core/money.js";
import type { LedgerLine } from "../ledger/line.js";
import { type DeviceTime, neuronSecondsOf } from "../ledger/use.js";

/** Some lines, added up. */
export interface LineTotals extends DeviceTime {
  cost: Money;
}

export interface LineGroup extends LineTotals {
  /** Stands for the group in all that its key is made of. */
  readonly first: LedgerLine;
}

/** A month can hold millions of pods, so a grouping keeps only this many of the costliest groups. */
export const MAX_GROUPS = 10_000;

/** Adds lines up by a key, in bounded memory. */
export class CostliestGroups {
  readonly all: LineTotals = { cost: 0n, gpuSeconds: 0, neuronSeconds: 0 };
  /** Whether `groups` are all that there were. */
  isComplete = true;
  #groups = new Map<string, LineGroup>();
  #recounting = false;

  /** @param keyOf Undefined for a line that does not count. */
  constructor(private readonly keyOf: (line: LedgerLine) => string | undefined) {}

  add(line: LedgerLine): void {
    const key = this.keyOf(line);
    if (key === undefined || (this.#recounting && this.isComplete)) return;
    if (!this.#recounting) addTo(this.all, line);
    const group = this.#groups.get(key);
    if (group) addTo(group, line);
    else if (!this.#recounting) this.#open(key, line);
  }

  /**
   * A group that was dropped and came back has lost its earlier lines. If this returns true, add every line once
   * more, and the groups that remain are exact.
   */
  startRecount(): boolean {
    this.#recounting = true;
    if (this.isComplete) return false;
    for (const group of this.#groups.values()) Object.assign(group, { cost: 0n, gpuSeconds: 0, neuronSeconds: 0 });
    return true;
  }

  /** Costliest first. */
  groups(): LineGroup[] {
    return largestFirst(this.#groups.values(), (group) => abs(group.cost));
  }

  #open(key: string, first: LedgerLine): void {
    if (this.#groups.size >= 2 * MAX_GROUPS) {
      this.#groups = new Map(largestFirst(this.#groups, ([, group]) => abs(group.cost)).slice(0, MAX_GROUPS));
      this.isComplete = false;
    }
    this.#groups.set(key, {
      first,
      cost: first.cost,
      gpuSeconds: first.gpuSeconds,
      neuronSeconds: neuronSecondsOf(first),
    });
  }
}

function addTo(totals: LineTotals, line: LedgerLine): void {
  totals.cost = plus(totals.cost, line.cost);
  totals.gpuSeconds += line.gpuSeconds;
  totals.neuronSeconds += neuronSecondsOf(line);
}
