import { onTestFinished } from "vitest";
import { SIZES } from "../../lib/pipeline/publish/sizes.js";

/** Divides a small month's documents as a large month's are: two pages, one day or one team to a task. */
export function useSmallTasks(more: Partial<typeof SIZES> = {}) {
  const usual = { ...SIZES };
  Object.assign(SIZES, { pagesATask: 2, linesABatch: 1, teamsAGroup: 1 }, more);
  onTestFinished(() => void Object.assign(SIZES, usual));
}
