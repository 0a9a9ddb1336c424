import { groupBy } from "../core/collections.js";
import { listed } from "../core/words.js";
import type { MissingMonth, Summaries } from "../domain/costs/summaries.js";

/** A month that a store lacks is named, and never counted as nothing. */
export function missingSentences(missing: readonly MissingMonth[], summaries: Summaries): string[] {
  return [...groupBy(missing, ({ deployment }) => deployment)].map(([deployment, own]) => {
    const months = listed(
      own.map(({ month }) => month),
      24,
    );
    const whose = summaries.length > 1 ? ` of ${deployment}` : "";
    return `There is no statement${whose} for ${months}, so that cost is unknown and in no figure.`;
  });
}
