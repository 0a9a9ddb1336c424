import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { codeOf, Refusal } from "../../core/errors.js";

/** A lock is held for about a millisecond, so one this old was left by a killed process. */
const STALE_MS = 10_000;
const PATIENCE_MS = 6 * STALE_MS;

/** Runs `work` while no other process or thread does so in this folder. It must not await: see `STALE_MS`. */
export async function exclusively<T>(folder: string, work: () => T): Promise<T> {
  const release = await acquire(folder);
  try {
    return work();
  } finally {
    // The work stands either way, and a lock that stays behind goes stale.
    await release().catch(() => undefined);
  }
}

/** The library's own retries would also wait out a full disk. */
async function acquire(folder: string): Promise<() => Promise<void>> {
  const lockfilePath = join(folder, ".lock");
  const deadline = performance.now() + PATIENCE_MS;
  for (let waitMs = 4; performance.now() < deadline; waitMs = Math.min(2 * waitMs, 200)) {
    try {
      return await lock(folder, { lockfilePath, stale: STALE_MS, onCompromised: () => undefined });
    } catch (error) {
      if (codeOf(error) !== "ELOCKED") throw error;
      await sleep(waitMs * (0.5 + Math.random()));
    }
  }
  throw new Refusal(`${lockfilePath} has been held for a minute. If no other gpuledger is running, remove it.`);
}
