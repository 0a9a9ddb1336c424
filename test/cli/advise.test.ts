import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ADVICE_KINDS } from "../../lib/domain/policy/advice.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { freeze } from "../../lib/pipeline/close/freeze.js";
import { fleetOf } from "../domain/advice/claims.js";
import { twoTeams } from "../render/months.js";
import { cli, hours, LATER } from "../support/fleet.js";

const SPREAD = { idle: { spread: "proportional" } };

function filesIn(folder) {
  return readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);
}

/** Compares the fleet's stored month with the same under another policy. */
function compared(fleet, policy, ...flags) {
  fleet.policy = policy;
  const { status, stdout, stderr } = cli("compare", ...fleet.write().flags(), ...flags);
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
    const text = compared(fleet, SPREAD);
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
    const result = compared(fleet, SPREAD, "--json");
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
    const result = compared(twoTeams({}, { cost: 120 }).write(first.root), SPREAD, "--json");
    expect(result.comparison.inputsChanged).toBe(true);
    expect(changes(result)).toContainEqual(["alpha", "400.00", "800.00", "200.00"]);
  });

  it("says so when the month has not been reconciled", () => {
    const fleet = twoTeams().write();
    const { status, stderr } = cli("compare", ...fleet.flags());
    expect(status).toBe(2);
    expect(stderr).toContain("store");
  });
});

it("advise prints each item with its evidence and snippet, and a team's without the others", async () => {
  const span = hours(96);
  const fleet = fleetOf(["a", "b", "c"], { hours: span })
    .pod("search", "a", { cards: 4, hours: span, util: 80 })
    .pod("ads", "b", { cards: 4, hours: span, util: 0, workload: "Deployment/old" });
  await fleet.statement();
  const advise = (...flags) => cli("advise", "--month", fleet.month, "--store", join(fleet.root, "store"), ...flags);

  const { stdout } = advise();
  expect(stdout).toContain("2 changes, to save $14,880.00 a month");
  expect(stdout).toContain("Shrink prod/main from 3 g6e.12xlarge nodes to 2.");
  expect(stdout).toContain("\nkubectl --namespace=ads-ns scale deployment/old --replicas=0\n");
  const own = advise("--team", "Ads", "--json").stdout;
  expect(JSON.parse(own)).toMatchObject({ monthlySaving: "7440.00", advice: [{ kind: "idle-node" }] });
  expect(own).not.toContain("search");
  expect(advise("--team", "adz")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("ads, platform, search"),
  });
});

it("the manual names every kind of advice, and its settings are the defaults", () => {
  const manual = readFileSync(new URL("../../docs/advice.md", import.meta.url), "utf8");
  expect(ADVICE_KINDS.filter((kind) => !manual.includes(`| \`${kind}\``))).toEqual([]);
  const { advice } = parsePolicy(/```yaml\n(.*?)```/s.exec(manual)[1]);
  expect({ ...advice, ignore: [] }).toEqual(parsePolicy("").advice);
});
