import { seededRandom } from "../../../lib/cli/demo/random.js";
import type { Fate, World } from "./world.js";

const FAULTS: Fate[] = ["error", "timeout", "crash", "crash-after", "resent"];

/** All that a seed decides. */
export class Chance {
  readonly #random: () => number;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  of = (probability: number) => this.#random() < probability;
  below = (count: number) => Math.floor(this.#random() * count);
  pick = (choices) => choices[this.below(choices.length)];
}

interface Storm {
  /** Starts those who act at the same time. */
  actors(): Promise<unknown>[];
  /** They happen in order, up to `spacing` calls apart. Those that are left happen when the actors are done. */
  readonly events?: readonly (() => unknown)[];
  readonly spacing?: number;
  /** The share of calls that fail is one of these. */
  readonly rates?: readonly number[];
  /** Picks the calls of which one in three fails, since that is where the rare cases are. */
  isWeak?(call: string, key: string): boolean;
  /** Picks the calls that never work. */
  isDown?(call: string, key: string): boolean;
  /** The share of calls that wait long, and for how many turns at most. */
  readonly stall?: { share: number; turns: number };
}

/** Runs the actors while every call of these worlds may wait and fail. The faults go on until a world's `calm`. */
export async function storm(chance: Chance, worlds: readonly World[], options: Storm) {
  const { actors, spacing = 400, rates = [0.002, 0.01, 0.04], stall = { share: 0.02, turns: 3000 } } = options;
  const events = [...(options.events ?? [])];
  const rate = chance.pick(rates);
  let next = chance.below(spacing);
  const fate = async (call, key) => {
    if (--next < 0 && events.length > 0) {
      next = chance.below(spacing);
      events.shift()();
    }
    // Mostly a short wait, and now and then one that lets other runs get far ahead.
    for (let turns = chance.below(chance.of(stall.share) ? stall.turns : 8); turns > 0; turns--) await null;
    if (options.isDown?.(call, key)) return "error";
    const isExports = key.startsWith("cluster=") && call === "list";
    const share = options.isWeak?.(call, key) ? 1 / 3 : rate;
    return chance.of(isExports ? share / 10 : share) ? chance.pick(FAULTS) : "ok";
  };
  for (const world of worlds) Object.assign(world, { fate, repeats: () => chance.of(0.1) });
  await Promise.all(actors());
  for (const event of events.splice(0)) event();
}

/** The seeds from 1. `FAULT_SEEDS` asks for more. */
export function seeds(count: number) {
  return Array.from({ length: Number(process.env.FAULT_SEEDS ?? count) }, (_, seed) => seed + 1);
}
