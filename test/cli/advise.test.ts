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

it("advise replays a commitment at the discount of its flag, before the policy's", async () => {
  const span = hours(72);
  const fleet = new Fleet({ advice: { commitmentDiscount: 0.1 } }).node("a", { type: G6E, cost: 10, hours: span });
  await wholeRun(fleet.pod("search", "a", { cards: 4, hours: span }), { store: fleet.store });
  const advise = (...flags) =>
    command("advise", "--month", fleet.month, "--store", join(fleet.root, "store"), ...flags);

  expect((await advise()).stdout).toMatch(/g6e +us-east-2 +\$9\.00 +100% +\$744\.00 +10\.8 months/);
  for (const written of ["25%", "0.25"]) {
    const { replay } = JSON.parse((await advise("--commitment-discount", written, "--json")).stdout).readiness
      .commitment;
    expect(replay.plans).toMatchObject([{ hourlyCommitment: "7.50", monthlySaving: "1860.00" }]);
  }
  expect(await advise("--commitment-discount", "25")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("as 25% or 0.25"),
  });
});
