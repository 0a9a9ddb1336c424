import { DAY, type Day, HOUR, type Instant, type Interval, startOf } from "../../core/time.js";
import type { Kind, LedgerLine } from "../ledger/line.js";
import { workloadMatcher, workloadOf } from "../usage/workload.js";

/** Which of a team's costs to explain. Every condition that is given must hold. */
export interface Selection {
  readonly kind?: Kind;
  readonly cluster?: string;
  readonly pool?: string;
  /** A node's name, or the id of an instance or other resource. */
  readonly node?: string;
  readonly namespace?: string;
  /** `Deployment/ranker`, or only `ranker`. It may be a pattern, or the name of the pods' controller. */
  readonly workload?: string;
  readonly pod?: string;
  readonly day?: Day;
  readonly hour?: Instant;
}

/** Month-level rules belong to no place or hour, so a selection by anything but kind leaves them out. */
export function coversWholeKinds({ kind: _, ...others }: Selection): boolean {
  return Object.values(others).every((value) => value === undefined);
}

/** Whether it takes all the hours and costs of the workloads that it names. */
export function coversWholeRuns({ workload, cluster: _, namespace: __, ...others }: Selection): boolean {
  return workload !== undefined && others.kind === undefined && coversWholeKinds(others);
}

export function periodOf({ day, hour }: Selection): Interval {
  return {
    start: Math.max(hour ?? -Infinity, day ? startOf(day) : -Infinity),
    end: Math.min((hour ?? Infinity) + HOUR, day ? startOf(day) + DAY : Infinity),
  };
}

export function selector(team: string | null, selection: Selection): (line: LedgerLine) => boolean {
  const { kind, cluster, pool, node, namespace, workload, pod } = selection;
  const { start, end } = periodOf(selection);
  const isWorkload = workloadMatcher(workload);
  const is = (wanted: string | undefined, value: string | null): boolean => wanted === undefined || wanted === value;
  return (line) =>
    line.team === (team ?? line.team) &&
    line.hour >= start &&
    line.hour < end &&
    is(kind, line.kind) &&
    is(cluster, line.cluster) &&
    (is(pool, line.pool) || pool === `${line.cluster}/${line.pool}`) &&
    (is(node, line.node) || node === line.resourceId) &&
    is(namespace, line.namespace) &&
    isWorkload(line.pod === null ? null : workloadOf(line), line.controller) &&
    is(pod, line.pod);
}
