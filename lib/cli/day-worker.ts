// What each thread of the pool runs.

import type { Day } from "../core/time.js";
import type { DayPorts } from "../pipeline/ports.js";
import { DAY_STAGES, type DayStage } from "../pipeline/reconcile/days.js";
import type { RunRef } from "../store/layout.js";
import { Superseded } from "../store/object-store.js";
import { type Locations, openDayPorts } from "./locations.js";

export interface DayTask {
  readonly locations: Locations;
  readonly stage: DayStage;
  readonly run: RunRef;
  readonly day: Day;
}

let ports: Promise<DayPorts> | undefined;

/** An error loses its class between threads, so the message of a `Superseded` is returned instead. */
export default async function runDay({ locations, stage, run, day }: DayTask): Promise<string | undefined> {
  ports ??= openDayPorts(locations);
  try {
    await DAY_STAGES[stage](await ports, run, day);
    return undefined;
  } catch (error) {
    if (error instanceof Superseded) return error.message;
    throw error;
  }
}
