import { entry, TotalsByName } from "../../core/collections.js";
import type { Money } from "../../core/money.js";
import { DAY, type Day, HOUR, HOURS_OF_DAY, type HourMask, type Instant } from "../../core/time.js";
import type { LedgerLine, Sharing } from "../ledger/line.js";
import type { Placement } from "../ledger/placement.js";
import { addLine, noUse, type Use } from "../ledger/use.js";
import type { OwnerSource } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import type { DayEvidence, Footprint } from "./day-evidence.js";
import { EvidenceRecorder } from "./evidence-recorder.js";
import type { HeldLine } from "./pod-slots.js";
import type { Role } from "./purpose.js";

/** One hour, once its lines are final. */
export interface AllocatedHour {
  readonly hour: Instant;
  readonly lines: readonly LedgerLine[];
  readonly placements: readonly Placement[];
  readonly clusters: readonly ClusterHour[];
}

/** What one workload held in one pool on one day. */
export interface WorkloadDay {
  readonly team: string;
  readonly cluster: string | null;
  readonly pool: string | null;
  readonly instanceType: string | null;
  readonly namespace: string | null;
  /** `Pod/<name>` for a pod that has none. */
  readonly workload: string;
  readonly labels: string | null;
  readonly ownerSource: OwnerSource | null;
  readonly sharing: Sharing | null;
  /** Of the `gpu` kind. */
  cost: Money;
  readonly use: Use;
  hours: HourMask;
  role: Role | null;
  /** Null unless it was idle for an hour, or light on one card all day. */
  footprint: Footprint | null;
}

/** A team's card time in each hour of a day. */
export interface TeamHours {
  readonly team: string;
  readonly gpuSeconds: number[];
  readonly readSeconds: number[];
  readonly usedSeconds: number[];
}

/** The detail that documents and advice draw on, so that they need not read the ledger back. No charge depends on it. */
export interface DayActivity {
  readonly day: Day;
  readonly workloads: readonly WorkloadDay[];
  readonly teams: readonly TeamHours[];
  readonly evidence: DayEvidence;
}

export class ActivityRecorder {
  readonly #namesakes = new TotalsByName<WorkloadDay[]>();
  readonly #teams = new Map<string, TeamHours>();
  readonly #evidence: EvidenceRecorder;

  constructor(
    private readonly day: Day,
    policy: Policy,
  ) {
    this.#evidence = new EvidenceRecorder(policy);
  }

  add(allocated: AllocatedHour): void {
    const hourOfDay = (allocated.hour % DAY) / HOUR;
    const held: HeldLine[] = [];
    for (const line of allocated.lines) {
      if (line.kind !== "gpu") continue;
      const workload = this.#workloadOf(line);
      workload.cost += line.cost;
      workload.hours |= 1 << hourOfDay;
      addLine(workload.use, line);
      held.push({ line, workload });

      const { gpuSeconds, readSeconds, usedSeconds } = this.#teamOf(line.team);
      gpuSeconds[hourOfDay] = (gpuSeconds[hourOfDay] ?? 0) + line.gpuSeconds;
      if (line.utilization === null) continue;
      readSeconds[hourOfDay] = (readSeconds[hourOfDay] ?? 0) + line.gpuSeconds;
      usedSeconds[hourOfDay] = (usedSeconds[hourOfDay] ?? 0) + line.gpuSeconds * line.utilization;
    }
    this.#evidence.add(allocated, held);
  }

  finish(): DayActivity {
    const workloads = this.#namesakes.values.flat();
    return { day: this.day, workloads, teams: [...this.#teams.values()], evidence: this.#evidence.finish(workloads) };
  }

  #workloadOf(line: LedgerLine): WorkloadDay {
    const { team, cluster, pool, instanceType, namespace, labels, ownerSource, sharing } = line;
    const workload = line.workload ?? `Pod/${line.pod}`;
    // Few share these three names, and comparing the rest is much cheaper than joining them into a key.
    const namesakes = this.#namesakes.of([namespace, labels, workload], () => []);
    for (const each of namesakes) {
      const isThere = each.cluster === cluster && each.pool === pool && each.instanceType === instanceType;
      if (isThere && each.team === team && each.ownerSource === ownerSource && each.sharing === sharing) return each;
    }
    const made: WorkloadDay = {
      team,
      cluster,
      pool,
      instanceType,
      namespace,
      workload,
      labels,
      ownerSource,
      sharing,
      cost: 0n,
      use: noUse(),
      hours: 0,
      role: null,
      footprint: null,
    };
    namesakes.push(made);
    return made;
  }

  #teamOf(team: string): TeamHours {
    const zeros = (): number[] => HOURS_OF_DAY.map(() => 0);
    return entry(this.#teams, team, () => ({ team, gpuSeconds: zeros(), readSeconds: zeros(), usedSeconds: zeros() }));
  }
}
