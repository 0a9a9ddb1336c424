import type { Instant } from "../core/time.js";

export function clock(): Instant {
  return Math.floor(Date.now() / 1000);
}
