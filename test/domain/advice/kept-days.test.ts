import { expect, test } from "vitest";
import { dropUnneededDays, RUNNING_WITHIN } from "../../../lib/domain/advice/workloads.js";

const END = 500;
const BUSY = { busyUntil: END - 30 };

test.each([
  ["was always light", {}, [0], 1],
  ["has been busy, and idle since", BUSY, [0, 2], 1],
  ["has been busy, and never idle since", BUSY, [0], 0],
  ["is a notebook that has been busy", { ...BUSY, notebook: true }, [0], 1],
  ["ended just within the last three days", { lastHour: END - RUNNING_WITHIN }, [2], 1],
  ["ended an hour before those", { lastHour: END - RUNNING_WITHIN - 1, notebook: true }, [2], 0],
])("the days that advice keeps of a workload that %s", (_, facts, idle, kept) => {
  const days = [{ offset: END - 24, footprint: { idle } }];
  const workload = { lastHour: END - 1, busyUntil: 0, notebook: false, days, ...facts };
  dropUnneededDays(workload, END);
  expect(workload.days).toHaveLength(kept);
});
