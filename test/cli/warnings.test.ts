import { expect, test } from "vitest";
import { command } from "../support/command.js";
import { Fleet } from "../support/fleet.js";
import { skipPdfLayout } from "../support/pdfs.js";

test("a doubtful policy, a needless --force and a --policy for a closed month each get a word", async () => {
  skipPdfLayout();
  const fleet = new Fleet({ teams: { platform: {} }, owners: [{ team: "platfrom" }] }).node("n", { cost: 8 }).write();
  const reconcile = () => command("reconcile", ...fleet.flags(), "--as-of", "2026-12-01", "--json");
  const open = await reconcile();
  expect([open.status, JSON.parse(open.stdout).total]).toEqual([0, "8.00"]);
  expect(open.stderr).toMatch(
    /^gpuledger: warning: .*policy\.yaml, line \d+: owners\[0\]\.team: .*\nDid you mean "platform"\?\n$/,
  );

  const flags = ["--month", "2026-10", "--store", fleet.store.locate(""), "--as-of", "2026-12-01"];
  const { stdout } = await command("close", ...flags, "--force", "Just in case");
  expect(stdout).toContain("--force was not needed");
  expect(stdout).not.toContain("Just in case");

  expect((await reconcile()).stderr).toContain("keeps the policy that it closed with, and --policy is not applied");
});
