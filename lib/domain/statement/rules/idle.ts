// Decides who pays for each cluster's idle GPUs: platform, unless the policy spreads them or gives weights.

import { type Books, weightKey } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function spreadIdle(books: Books, { policy }: MonthFacts): void {
  const { to, spread, weights } = policy.idle;
  if (weights) books.spreadByCluster("idle", to, () => weightKey(weights));
  if (spread) books.spreadByCluster("idle", to, (inCluster) => books.gpuKey(spread, inCluster));
}
