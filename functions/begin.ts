import { createHash } from "node:crypto";
import * as z from "zod";
import { Ec2BlockTerms } from "../lib/adapters/aws/block-terms.js";
import { deployedPolicy, readDeployment, UNITS_PREFIX } from "../lib/adapters/aws/deployment.js";
import { firstWait } from "../lib/adapters/aws/run-record.js";
import { keyOf } from "../lib/core/collections.js";
import { InputError } from "../lib/core/errors.js";
import { DAY, startOf } from "../lib/core/time.js";
import { MonthNotInBill } from "../lib/domain/bill/aws/overview.js";
import { isUnrevised, reasonToWait } from "../lib/pipeline/reconcile/schedule.js";
import { begin } from "../lib/pipeline/reconcile/stages.js";
import { unitsIn } from "../lib/pipeline/reconcile/units.js";
import { currentRun } from "../lib/store/runs.js";
import { billOf } from "./runtime/bill.js";
import { monthJob } from "./runtime/events.js";
import { handlerOf, log } from "./runtime/handler.js";
import { store, stores } from "./runtime/stores.js";

const WRONG_PARTITION =
  "Athena gives no rows, and no error, for a partition that the table lacks or misplaces. " +
  "Check that the report covers the month and that the table's partitions point at its files; `gpuledger doctor` helps.";

export const handler = handlerOf(monthJob.extend({ execution: z.string() }), async (job, invocation) => {
  const { month, asOf, execution, attempt } = job;
  const deployment = await readDeployment(store);
  const stored = (await currentRun(store, month))?.run;
  // Worked out again without its exports, a month's whole cost would move to platform as unobserved.
  if (asOf >= startOf(month) + deployment.keepExportsDays * DAY && stored) {
    const problem = "its exports have begun to expire, so its stored figures stand.";
    if (!job.requested) return { waiting: problem };
    throw new InputError(month, problem, "To settle a difference, add a `corrections` entry to the policy.");
  }
  const token = createHash("sha256")
    .update(keyOf(execution, asOf, month, attempt))
    .digest("hex")
    .slice(0, 20);
  const bill = billOf(deployment, token, invocation);
  const isRecheck = !job.requested && stored?.statement.status === "closed";
  if (isRecheck && (await isUnrevised(store, bill, stored))) return { unchanged: true };
  const blockTerms = new Ec2BlockTerms(store, deployment.capacityBlocks, (problem) => log.warn(problem));
  const ports = { ...stores, bill, blockTerms, units: unitsIn(store, UNITS_PREFIX) };
  try {
    return await begin(ports, { month, asOf, policy: deployedPolicy(deployment), token });
  } catch (error) {
    if (!(error instanceof MonthNotInBill)) throw error;
    // A report that is not the stack's own may keep its months for less long than the exports stay.
    if (isRecheck) return { unchanged: true };
    if (!job.requested && !stored) {
      const waitingSince = deployment.bill.ownExport ? await firstWait(store, asOf) : undefined;
      const waiting = reasonToWait({ month, asOf, held: error.held, waitingSince });
      if (waiting) return { waiting };
    }
    throw new InputError(error.place, error.problem, WRONG_PARTITION);
  }
});
