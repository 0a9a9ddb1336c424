// Decides who pays a cluster's fees: the teams that held GPUs in it, by their GPU cost.

import type { Books } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function spreadOverhead(books: Books, { policy }: MonthFacts): void {
  books.spreadByCluster("overhead", policy.idle.to, (inCluster) => books.gpuKey("proportional", inCluster));
}
