import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { addresseeOf, reaches } from "../../lib/adapters/aws/sns-subscriptions.js";
import { checkSubscriptions } from "../../lib/cli/doctor/subscriptions.js";
import { checkWatch } from "../../lib/cli/doctor/upkeep.js";
import { HOUR, startOf } from "../../lib/core/time.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { recipientKey } from "../../lib/pipeline/mail/notifier.js";
import { StateFile } from "../../lib/store/watch-state.js";
import { command } from "../support/command.js";
import { Fleet, hours } from "../support/fleet.js";
import { MemoryStore } from "../support/memory-store.js";

const TAGGED = { tags: { aws_eks_cluster_name: "prod" } };
const healthy = (row = TAGGED) =>
  new Fleet().node("a", { cost: 8, hours: hours(4), row }).pod("search", "a", { hours: hours(4), util: 50 });

async function doctor(fleet: Fleet, asOfHour = 5) {
  const flags = fleet.flags().slice(2, 10);
  const { status, stdout } = await command("doctor", ...flags, "--as-of", fleet.time(asOfHour), "--json");
  const faults = JSON.parse(stdout).checks.filter((check) => check.status !== "ok" && check.code !== "store");
  return { status, faults: faults.map(({ status, code, message, mend }) => `${status} ${code}: ${message} ${mend}`) };
}

describe("doctor on files", () => {
  test("finds nothing wrong with a sound set-up", async () => {
    expect(await doctor(healthy().write())).toEqual({ status: 0, faults: [] });
  });

  test("warns of a daily report, and of one without resource ids", async () => {
    expect(await doctor(healthy({ ...TAGGED, span: 24 }).write())).toEqual({
      status: 0,
      faults: [expect.stringMatching(/^warning report: The report is daily.*hourly granularity/)],
    });
    expect((await doctor(healthy({ ...TAGGED, resource: "" }).write())).faults).toEqual([
      expect.stringContaining("Include resource IDs"),
    ]);
  });

  test("calls a cluster silent after 3 hours, and the report stale after 48", async () => {
    const fleet = healthy().write();
    expect((await doctor(fleet, 7)).status).toBe(0);
    expect((await doctor(fleet, 52)).faults).toEqual([
      expect.stringContaining("prod has been silent since 2026-10-01 04:00 UTC"),
    ]);
    expect((await doctor(fleet, 53)).faults[0]).toContain("which is 49 hours ago");
  });

  test("warns of a missing cluster tag, a gap and missing readings, and still says yes", async () => {
    const fleet = new Fleet().node("a", { cost: 8, hours: hours(4) }).write();
    rmSync(fleet.exportPath("prod", 1, "pods"));
    expect(await doctor(fleet)).toEqual({
      status: 0,
      faults: [
        /^warning cluster-tag: .*activate/,
        /^warning export-gaps: prod lacks 1 /,
        /^warning readings: .*dcgm-exporter/,
      ].map((pattern) => expect.stringMatching(pattern)),
    });
  });

  test("prints each fault with its mend, and the months in the store", async () => {
    const fleet = healthy();
    await fleet.statement();
    const { status, stdout } = await command(
      "doctor",
      "--store",
      `${fleet.root}/store`,
      "--exports",
      `${fleet.root}/nowhere`,
    );
    expect(status).toBe(1);
    expect(stdout).toMatch(/^problem {2}.*nowhere holds no cluster's exports\.\n {9}Mend: Install the collector/);
    expect(stdout).toContain("ok       The store holds 2026-10 (provisional).\n\n1 problem, 0 warnings.");
  });

  test("says what to give it when given nothing", async () => {
    expect(await command("doctor")).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("--store s3://BUCKET"),
    });
  });
});

describe("doctor on subscriptions", () => {
  const ARN = "arn:aws:sns:eu-west-1:111122223333:statements";
  const policy = parsePolicy("finance: { email: Finance@example.com }");
  const stack = { format: 2, region: "eu-west-1", topics: { statements: ARN } };
  const check = (subscriptions, of = policy) => checkSubscriptions("statements", stack, subscriptions, of);

  test("names an unconfirmed address even if an archive gets everything, and gives the command to ask again", () => {
    const archive = { endpoint: "arn:aws:sqs:eu-west-1:111122223333:archive", confirmed: true };
    const [{ status, message, mend }] = check([{ endpoint: "finance@example.com", confirmed: false }, archive]);
    expect([status, message]).toEqual([
      "problem",
      "Finance@example.com has not confirmed its subscription to the statements.",
    ]);
    expect(mend).toContain(
      `--attributes '{"FilterPolicy":"{\\"recipient\\":[\\"${recipientKey("finance@example.com")}\\"]}"}'`,
    );
  });

  test("is not content with a former address or an archive in place of the policy's address", () => {
    const former = { endpoint: "old@example.com", confirmed: true, filter: { audience: ["finance"] } };
    for (const other of [former, { endpoint: "arn:aws:sqs:eu-west-1:111122223333:archive", confirmed: true }]) {
      expect(check([other])[0].message).toBe("Finance@example.com is not subscribed to the statements.");
    }
    expect(reaches([former], addresseeOf({ kind: "finance" }, "finance@example.com"))).toBe(false);
  });

  test("takes a subscription made by hand in place of an address, and nothing less", () => {
    const queue = {
      endpoint: "arn:aws:sqs:eu-west-1:111122223333:books",
      confirmed: true,
      filter: { audience: ["finance"] },
    };
    expect(check([queue], parsePolicy(""))).toMatchObject([{ status: "ok" }, { code: "other-subscriptions" }]);
    expect(check([], parsePolicy(""))).toMatchObject([
      { status: "problem", mend: expect.stringContaining("finance.email") },
    ]);
  });

  test("names a former address that a filter on teams still admits, and none whose filter has gone dead", () => {
    const of = (endpoint, filter) => ({ endpoint, confirmed: true, filter });
    const ours = (address) => of(address, { recipient: [recipientKey(address)] });
    const checks = check([
      ours("finance@example.com"),
      ours("left@example.com"),
      of("old@example.com", { audience: ["team:ads"] }),
    ]);
    expect(checks.map(({ status, message }) => `${status} ${message}`)).toEqual([
      "ok The statements reach everyone that the policy names.",
      "warning The statements also go to old@example.com (team:ads), by subscriptions that the stack does not own.",
    ]);
  });
});

test("doctor misses a watch after 3 hours, even one that has never finished", async () => {
  const [store, deployed] = [new MemoryStore(), startOf("2026-10-01")];
  const after = async (hours) => (await checkWatch(store, deployed + hours * HOUR, deployed))[0];
  expect((await after(3)).status).toBe("warning");
  expect(await after(4)).toMatchObject({ status: "problem", message: expect.stringContaining("since the deploy at") });
  const file = await StateFile.open(store, deployed + 10 * HOUR);
  await file.save(file.state);
  const statuses = await Promise.all([4, 13, 14].map(async (hours) => (await after(hours)).status));
  expect(statuses).toEqual(["warning", "ok", "problem"]);
});
