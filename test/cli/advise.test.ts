import { join } from "node:path";
import { expect, it } from "vitest";
import { command } from "../support/command.js";
import { Fleet, G6E, hours } from "../support/fleet.js";
import { wholeRun } from "../support/whole-run.js";

it("advise prints each item with its evidence and snippet, and a team's without the others", async () => {
  const span = hours(96);
  const fleet = new Fleet();
  for (const name of ["a", "b", "c"]) fleet.node(name, { type: G6E, cost: 10, hours: span });
  fleet
    .pod("search", "a", { cards: 4, hours: span, util: 80 })
    .pod("ads", "b", { cards: 4, hours: span, util: 0, workload: "Deployment/old" });
  await wholeRun(fleet, { store: fleet.store });
  const advise = (...flags) =>
    command("advise", "--month", fleet.month, "--store", join(fleet.root, "store"), ...flags);

  const { stdout } = await advise();
  expect(stdout).toContain("2 changes, to save $14,880.00 a month");
  expect(stdout).toContain("Shrink prod/main from 3 g6e.12xlarge nodes to 2.");
  expect(stdout).toContain("\nkubectl --namespace=ads-ns scale deployment/old --replicas=0\n");
  const own = (await advise("--team", "Ads", "--json")).stdout;
  expect(JSON.parse(own)).toMatchObject({ monthlySaving: "7440.00", advice: [{ kind: "idle-node" }] });
  expect(own).not.toContain("search");
  expect(await advise("--team", "adz")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("ads, platform, search"),
  });
});
