import { Construct } from "constructs";
import type { DeployedBill } from "./deployed-bill.js";
import { type FunctionHost, LedgerFunction } from "./ledger-function.js";
import type { Stages } from "./stages.js";

export interface ProbesProps {
  readonly host: FunctionHost;
  readonly stages: Stages;
  readonly report: DeployedBill;
}

/** The functions that only `gpuledger selftest` calls. Each runs as a stage's role, and so tries its permissions. */
export class Probes extends Construct {
  readonly bill: LedgerFunction;
  readonly cost: LedgerFunction;
  readonly store: LedgerFunction;

  constructor(scope: Construct, id: string, { host, stages, report }: ProbesProps) {
    super(scope, id);
    const probe = (entry: string, tries: string, roleOf: LedgerFunction, large = false): LedgerFunction =>
      new LedgerFunction(this, entry, { host, roleOf, large, description: `For a self-test: tries ${tries}` });
    this.bill = probe("probe-bill", "Athena, EC2 and SageMaker", stages.begin, true);
    report.allowTwin(stages.begin.role, "ledger");
    this.cost = probe("probe-cost", "Cost Explorer", stages.settle);
    this.store = probe("probe-store", "conditional writes", stages.conclude);
  }
}
