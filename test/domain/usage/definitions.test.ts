import { expect, test } from "vitest";
import { scaleToCapacity } from "../../../lib/domain/usage/holdings.js";
import { workloadMatcher } from "../../../lib/domain/usage/workload.js";

test.each([
  ["Deployment/ranker", "Deployment/ranker", true],
  ["ranker", "Deployment/ranker", true],
  ["rank*", "Deployment/ranker", true],
  ["Deployment/*", "Deployment/ranker", true],
  ["ranker", "ranker", true],
  ["Job/ranker", "Deployment/ranker", false],
  ["rank", "Deployment/ranker", false],
  ["Deployment", "Deployment/ranker", false],
  ["ranker", null, false],
  [undefined, "Deployment/ranker", true],
  [undefined, null, true],
])("the pattern %s matches the workload %s: %s", (pattern, workload, matches) => {
  expect(workloadMatcher(pattern)(workload)).toBe(matches);
});

test.each([
  ["under capacity stay", 3, 8, 1],
  ["at capacity stay", 8, 8, 1],
  ["over it by a rounding error stay", 0.1 + 0.2, 0.3, 1],
  ["over it are scaled down to it", 10, 8, 0.8],
  ["on a node with no capacity come to nothing", 2, 0, 0],
  ["of nothing on such a node stay", 0, 0, 1],
])("holdings %s", (_, held, capacity, scale) => {
  expect(scaleToCapacity(held, capacity)).toBe(scale);
});
