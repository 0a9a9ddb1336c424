import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../core/errors.js";
import { DAY_STAGES } from "../pipeline/reconcile/days.js";
import type { DayFailure, DayTask } from "./day-threads.js";
import { openDayPorts } from "./locations.js";

const ports = await openDayPorts(workerData);

parentPort?.on("message", async ({ stage, run, day }: DayTask) => {
  let failure: DayFailure | null = null;
  try {
    await DAY_STAGES[stage](ports, run, day);
  } catch (error) {
    const { name = "Error", stack = undefined } = error instanceof Error ? error : {};
    failure = { name, stack, message: messageOf(error) };
  }
  parentPort?.postMessage(failure);
});
