// Decides since when a pool has had too many GPUs that nobody holds or reserves, and since when whole nodes are empty.

import { range } from "d3-array";
import { mapValues } from "../../../core/collections.js";
import type { Instant } from "../../../core/time.js";
import type { AlertSettings } from "../../policy/alerts.js";
import { type GpuTime, gpuHoursIn, type NodeClassKey, sumTime } from "./node-class.js";
import { ROUNDING, STEP, STEPS, type Step } from "./pool-steps.js";

type Settings = AlertSettings["idleCapacity"];

/** How long something has been seen for. Hours without exports do not count. */
export interface Lasting {
  readonly since: Instant;
  readonly seconds: number;
}

interface PoolAtLastStep {
  readonly pool: string;
  readonly until: Instant;
  readonly gpus: number;
  /** The nodes that ran nothing. */
  readonly emptyNodes: readonly string[];
}

/** A pool in which too many GPUs have been held by nobody. */
export interface IdlePool extends PoolAtLastStep, Lasting {
  readonly time: GpuTime;
  /** An hour's worth of the unheld GPUs. */
  readonly hourly: GpuTime;
}

/** A pool with whole nodes empty. A scheduler may take them in turns, so they are counted and not followed by name. */
export interface PoolWithEmptyNodes extends PoolAtLastStep {
  /** For each class: how long at least one node has been empty, then at least two, and so on. */
  readonly empty: Readonly<Record<NodeClassKey, readonly Lasting[]>>;
}

export function followIdlePools(before: readonly IdlePool[], { start, pools }: Step, settings: Settings): IdlePool[] {
  return pools
    .filter(({ gpus, hourly }) => gpuHoursIn(hourly) > settings.above * gpus + ROUNDING)
    .map(({ pool, gpus, hourly, emptyNodes }) => {
      const was = before.find((each) => each.pool === pool);
      const lasting = oneStepLonger(was, was?.until, start, settings);
      const earlier = lasting.since === was?.since ? was.time : {};
      const time = sumTime([earlier, mapValues(hourly, (seconds) => seconds / STEPS)]);
      return { pool, gpus, hourly, emptyNodes, ...lasting, until: start + STEP, time };
    });
}

export function followEmptyNodes(
  before: readonly PoolWithEmptyNodes[],
  { start, pools }: Step,
  settings: Settings,
): PoolWithEmptyNodes[] {
  return pools
    .filter(({ empty }) => Object.keys(empty).length > 0)
    .map(({ pool, gpus, emptyNodes, empty: counts }) => {
      const was = before.find((each) => each.pool === pool);
      const empty = mapValues(counts, (count, key) =>
        range(count).map((index) => oneStepLonger(was?.empty[key]?.[index], was?.until, start, settings)),
      );
      return { pool, gpus, emptyNodes, empty, until: start + STEP };
    });
}

/** A gap in the exports starts the clock again, unless it has run for long enough already. */
function oneStepLonger(
  was: Lasting | undefined,
  until: Instant | undefined,
  start: Instant,
  settings: Settings,
): Lasting {
  const goesOn = was && (until === start || was.seconds >= settings.for);
  return goesOn ? { since: was.since, seconds: was.seconds + STEP } : { since: start, seconds: STEP };
}
