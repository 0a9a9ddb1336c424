import { appendFileSync, cpSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { dayFingerprint } from "../scripts/fingerprint.js";
import { scratchFolder } from "./support/fleet.js";

test("stored days outlive a change of wording or of comments, but not one of arithmetic", () => {
  const root = scratchFolder();
  for (const path of ["lib", "package.json", "tsconfig.json"]) cpSync(path, join(root, path), { recursive: true });
  symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  const before = dayFingerprint(root);
  expect(before).toBe(dayFingerprint());
  appendFileSync(join(root, "lib/render/documents/team.ts"), 'console.log("other words");\n');
  appendFileSync(join(root, "lib/domain/statement/findings/bill.ts"), 'console.log("other words");\n');
  appendFileSync(
    join(root, "lib/core/money.ts"),
    "// Another comment, with many zzzzzzzzzzzzzzzzzzzzzzzzz.\n".repeat(500),
  );
  expect(dayFingerprint(root)).toBe(before);
  appendFileSync(join(root, "lib/core/money.ts"), 'console.log("other code");\n');
  expect(dayFingerprint(root)).not.toBe(before);
});
