import { at, entry, TotalsByName } from "../../core/collections.js";
import { plus } from "../../core/money.js";
import { type Day, HOURS_OF_DAY, hourMask, hourOfDay } from "../../core/time.js";
import type { HourLedger } from "../ledger/hour-ledger.js";
import type { LedgerLine } from "../ledger/line.js";
import { addLine, noUse } from "../ledger/use.js";
import type { Policy } from "../policy/schema.js";
import { addHolding, type BusyTime, noBusyTime } from "../usage/busy.js";
import { workloadOf } from "../usage/workload.js";
import type { DayEvidence, WorkloadDay } from "./day-evidence.js";
import { EvidenceRecorder } from "./evidence-recorder.js";
import { kueueQueueOf } from "./stopping.js";

/** A team's card time in each hour of a day. */
export interface TeamHours {
  readonly team: string;
  readonly hours: readonly BusyTime[];
}

/** The detail that documents and advice draw on, so that they need not read the ledger back. No charge depends on it. */
export interface DayActivity {
  readonly day: Day;
  readonly workloads: readonly WorkloadDay[];
  readonly teams: readonly TeamHours[];
  readonly evidence: DayEvidence;
}

export class ActivityRecorder {
  readonly #byName = new TotalsByName<WorkloadDay>();
  readonly #teams = new Map<string, TeamHours>();
  readonly #evidence: EvidenceRecorder;

  constructor(
    private readonly day: Day,
    policy: Policy,
  ) {
    this.#evidence = new EvidenceRecorder(policy);
  }

  add(ledger: HourLedger): void {
    const { hour } = ledger;
    const held = ledger.held.map(({ line, placement, pod, rows }) => {
      const workload = this.#workloadOf(line);
      workload.cost = plus(workload.cost, line.cost);
      workload.hours |= hourMask(hour);
      addLine(workload.use, line);
      workload.queue ??= kueueQueueOf(pod);
      if (pod.controller !== null && !workload.controllers?.includes(pod.controller)) {
        workload.controllers = [...(workload.controllers ?? []), pod.controller];
      }
      const { hours } = entry(this.#teams, line.team, () => ({ team: line.team, hours: HOURS_OF_DAY.map(noBusyTime) }));
      addHolding(at(hours, hourOfDay(hour)), line.gpuSeconds, line.utilization);
      return { line, placement, rows, workload };
    });
    this.#evidence.add(ledger, held);
  }

  finish(): DayActivity {
    const workloads = this.#byName.values;
    return { day: this.day, workloads, teams: [...this.#teams.values()], evidence: this.#evidence.finish() };
  }

  #workloadOf(line: LedgerLine): WorkloadDay {
    const { team, cluster, pool, instanceType, namespace, labels, ownerSource, sharing } = line;
    const workload = workloadOf(line);
    // Written out, since an object that is made by a spread is much slower to read.
    return this.#byName.of(
      [ownerSource, sharing, team, namespace, labels, instanceType, pool, cluster, workload],
      () => ({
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
        controllers: undefined,
        queue: undefined,
        footprint: null,
      }),
    );
  }
}
