import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { freeze } from "../../lib/pipeline/close/freeze.js";
import { twoTeams } from "../render/months.js";
import { command } from "../support/command.js";
import { LATER } from "../support/fleet.js";

const SPREAD = { idle: { spread: "proportional" } };

function filesIn(folder) {
  return readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);
}

/** Compares the fleet's stored month with the same under another policy. */
async function compared(fleet, policy, ...flags) {
  fleet.policy = policy;
  const { status, stdout, stderr } = await command("compare", ...fleet.write().flags(), ...flags);
  expect(status, stderr).toBe(0);
  return flags.includes("--json") ? JSON.parse(stdout) : stdout;
}

const changes = ({ comparison }) =>
  comparison.teams.map(({ name, paid, wouldPay, change }) => [name, paid, wouldPay, change]);

describe("compare", () => {
  it("sets what each team would pay beside what it paid, and writes nothing", async () => {
    const fleet = twoTeams();
    await fleet.statement();
    const before = filesIn(join(fleet.root, "store"));
    const text = await compared(fleet, SPREAD);
    expect(text).toMatch(/alpha +\$400\.00 +\$533\.33 +\+\$133\.33 +\+33\.3%/);
    expect(text).toMatch(/Total +\$800\.00 +\$800\.00 +\$0\.00/);
    expect(text).toContain("It differs from the stored policy in idle.");
    expect(filesIn(join(fleet.root, "store"))).toEqual(before);
  });

  it("applies the other policy to a closed month too, which stays as it is", async () => {
    const fleet = twoTeams();
    await fleet.statement();
    await freeze(fleet.store, { month: fleet.month, asOf: LATER });
    const before = filesIn(join(fleet.root, "store"));
    const result = await compared(fleet, SPREAD, "--json");
    expect(result.comparison.storedStatus).toBe("closed");
    expect(changes(result)).toEqual([
      ["platform", "200.00", "0.00", "-200.00"],
      ["alpha", "400.00", "533.33", "133.33"],
      ["bravo", "200.00", "266.67", "66.67"],
    ]);
    expect(filesIn(join(fleet.root, "store"))).toEqual(before);
  });

  it("does not take a newer bill for an effect of the policy", async () => {
    const first = twoTeams();
    await first.statement();
    const result = await compared(twoTeams({}, { cost: 120 }).write(first.root), SPREAD, "--json");
    expect(result.comparison.inputsChanged).toBe(true);
    expect(changes(result)).toContainEqual(["alpha", "400.00", "800.00", "200.00"]);
  });

  it("says so when the month has not been reconciled", async () => {
    const fleet = twoTeams().write();
    const { status, stderr } = await command("compare", ...fleet.flags());
    expect(status).toBe(2);
    expect(stderr).toContain("store");
  });
});
