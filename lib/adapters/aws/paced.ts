import { setTimeout as sleep } from "node:timers/promises";

/** Makes a function that starts each call no sooner than this long after the one before has ended. */
export function paced(gapMilliseconds: number): (call: () => Promise<unknown>) => Promise<void> {
  let next = 0;
  return async (call) => {
    await sleep(Math.max(0, next - performance.now()));
    await call().finally(() => {
      next = performance.now() + gapMilliseconds;
    });
  };
}
