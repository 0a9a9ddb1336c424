import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { twoTeams } from "../render/months.js";
import { command } from "../support/command.js";
import { cli } from "../support/fleet.js";

test("reconcile names the page that it wrote, and report adds the PDFs", async () => {
  const fleet = twoTeams().write();
  const store = join(fleet.root, "store");
  expect((await command("reconcile", ...fleet.flags())).stdout).toContain(join(store, "showback/2026-10/finance.html"));
  const index = JSON.parse(cli("report", "--month", "2026-10", "--store", store, "--json").stdout);
  expect(readFileSync(join(store, index.finance.pdf), "latin1")).toMatch(/^%PDF-/);

  const missing = await command("report", "--month", "2026-11", "--store", store);
  expect(missing.status).toBe(2);
  expect(missing.stderr).toContain("2026-11 has not been reconciled. The store holds 2026-10.");
});
