import { sha256 } from "../../core/hash.js";

/** A seeded source of numbers from 0 up to 1: the same seed gives the same fleet on every machine. */
export function seededRandom(seed: number): () => number {
  let state = seed >>> 0 || 1;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    // A linear generator's neighbouring outputs are alike, so its bits are mixed.
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  };
}

/** Hex digits that a name always gives, for instance ids and uids. */
export function hexOf(name: string, digits: number): string {
  return sha256(name).slice(0, digits);
}
