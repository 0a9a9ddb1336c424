import { expect, test } from "vitest";
import { startOf } from "../../../lib/core/time.js";
import { isRunning } from "../../../lib/domain/statement/statement.js";

const [MIDDLE, END, AFTER] = ["2026-10-15", "2026-11-01", "2026-11-03"].map((day) => startOf(day));
const NOT_FINAL = [{ code: "bill-not-final" }];

test.each([
  ["made within its month", { generatedAt: END - 1 }, true],
  ["made as its month ends", { generatedAt: END }, false],
  ["made later, from an open bill that stops short", { findings: NOT_FINAL, billedThrough: MIDDLE }, true],
  ["made later, from an open bill that reaches the end", { findings: NOT_FINAL }, false],
  ["made later, from an open bill with no GPU hour", { findings: NOT_FINAL, billedThrough: null }, false],
  ["made later, from a final bill whose GPUs stopped early", { billedThrough: MIDDLE }, false],
  ["that is closed", { status: "closed", findings: NOT_FINAL, billedThrough: MIDDLE }, false],
])("whether a statement %s is still running", (_, fields, running) => {
  const statement = { month: "2026-10", status: "provisional", generatedAt: AFTER, billedThrough: END, findings: [] };
  expect(isRunning({ ...statement, ...fields })).toBe(running);
});
