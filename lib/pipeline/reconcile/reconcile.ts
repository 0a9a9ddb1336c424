// A reconcile is: begin, scanDay for each day, plan, allocateDay for each day, settle, commit. Any stage may be
// repeated. One that throws `Superseded` asks for a new attempt, from `begin`.

import { randomBytes } from "node:crypto";
import type { Day } from "../../core/time.js";
import { Superseded } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import type { DayPorts, Ports } from "../ports.js";
import { type Begun, begin, type ReconcileRequest } from "./begin.js";
import { abandon, commit } from "./commit.js";
import { DAY_STAGES, type DayStage } from "./days.js";
import { plan } from "./plan.js";
import { settle } from "./settle.js";

/** Of runs that start together, one commits in each round. */
const MAX_ATTEMPTS = 10;

/** Runs one stage for some days, in any order and on any threads. */
export type DayRunner = (stage: DayStage, begun: Begun, days: readonly Day[]) => Promise<void>;

function oneDayAtATime(ports: DayPorts): DayRunner {
  return async (stage, { run }, days) => {
    for (const day of days) await DAY_STAGES[stage](ports, run, day);
  };
}

export function newToken(): string {
  return randomBytes(6).toString("hex");
}

/** Starts work afresh each time that it is superseded, a few times at most. */
export async function untilCommitted<T>(attempt: (token: string) => Promise<T>): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(newToken());
    } catch (error) {
      if (!(error instanceof Superseded) || attempts === MAX_ATTEMPTS) throw error;
    }
  }
}

/**
 * Drives the stages in one process, as the state machine does on AWS.
 * For a closed month, the run that it returns is the restatement; the closed one stays as it is.
 */
export function reconcile(
  ports: Ports,
  request: ReconcileRequest,
  runDays: DayRunner = oneDayAtATime(ports),
): Promise<Run> {
  return untilCommitted(async (token) => {
    const begun = await begin(ports, { ...request, token });
    try {
      await runDays("scan", begun, begun.days);
      await runDays("allocate", begun, (await plan(ports, begun.run)).days);
      await settle(ports, begun.run);
    } catch (error) {
      // On a full disk this gives the space back. If it fails too, the next commit removes the files.
      await abandon(ports.store, begun.run).catch(() => undefined);
      throw error;
    }
    return commit(ports.store, begun.run);
  });
}
