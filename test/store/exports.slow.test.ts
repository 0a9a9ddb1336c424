import { expect, test } from "vitest";
import { charges, Fleet, GPU } from "../support/fleet.js";
import { inMemory } from "../support/memory-fleet.js";
import { OCT, reconciled } from "../support/two-nodes.js";

test("130,000 pods on a node each pay their share of the host", async () => {
  const fleet = inMemory(new Fleet({ host: { cpu: 0.1 } })).node("n", { cost: 80, capacity: { [GPU]: 8, cpu: 192 } });
  const pods = fleet.export("prod", 0, "pods");
  for (let index = 0; index < 130_000; index++)
    pods.push({ namespace: "ci", pod: `p${index}`, node: "n", requests: { cpu: 1 } });
  expect(charges(await reconciled(fleet, OCT))).toEqual({ ci: { host: 8 }, platform: { idle: 72 } });
});
