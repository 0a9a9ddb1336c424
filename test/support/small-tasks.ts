import { onTestFinished } from "vitest";
import { SIZES } from "../../lib/pipeline/publish/sizes.js";

/** Divides a small month's documents as a large month's are: two pages, one day or one team to a task. */
export function useSmallTasks(more: Partial<typeof SIZES> = {}) {
  useLimits(SIZES, { pagesATask: 2, linesABatch: 1, teamsAGroup: 1, ...more });
}

/** Changes some of the product's limits until the test ends. */
export function useLimits(limits, changes) {
  const usual = { ...limits };
  Object.assign(limits, changes);
  onTestFinished(() => void Object.assign(limits, usual));
}
