import * as z from "zod";
import { blockTerms } from "../lib/adapters/aws/block-terms.js";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { SAMPLE_MONTH } from "../lib/checks/sample.js";
import { keyOf } from "../lib/core/collections.js";
import { InputError } from "../lib/core/errors.js";
import { sha256 } from "../lib/core/hash.js";
import { DAY, startOf } from "../lib/core/time.js";
import { MonthNotInBill } from "../lib/domain/bill/summary.js";
import { begin } from "../lib/pipeline/reconcile/begin.js";
import { isUnrevised, reasonToWait } from "../lib/pipeline/reconcile/schedule.js";
import { unitsIn } from "../lib/pipeline/reconcile/units.js";
import { firstWait } from "../lib/store/host.js";
import { UNITS_PREFIX } from "../lib/store/layout.js";
import { Superseded } from "../lib/store/object-store.js";
import { currentRun } from "../lib/store/runs.js";
import { billSources } from "./runtime/bill.js";
import { monthJob } from "./runtime/events.js";
import { handlerOf, log } from "./runtime/handler.js";

const WRONG_PARTITION =
  "Athena gives no rows, and no error, for a partition that the table lacks or misplaces. " +
  "Check that the report covers the month and that the table's partitions point at its files; `gpuledger doctor` helps.";

export const handler = handlerOf(monthJob.extend({ execution: z.string() }), async (job, host) => {
  const { month, asOf, execution, attempt } = job;
  const { store } = host;
  if (host.isSelfTest && month === SAMPLE_MONTH && attempt === 1) {
    throw new Superseded("The self-test's own Superseded was not caught by its name.");
  }
  const deployment = await host.deployment();
  const current = await currentRun(store, month);
  const stored = current?.run;
  // Worked out again without its exports, a month's whole cost would move to platform as unobserved.
  if (asOf >= startOf(month) + deployment.keepExportsDays * DAY && stored) {
    const problem = "its exports have begun to expire, so its stored figures stand.";
    if (!job.requested) return { waiting: problem };
    throw new InputError(month, problem, "To settle a difference, add a `corrections` entry to the policy.");
  }
  const token = sha256(keyOf(execution, asOf, month, attempt)).slice(0, 20);
  const isRecheck = !job.requested && stored?.statement.status === "closed";
  if (isRecheck && !current?.isAstray && (await isUnrevised(store, billSources(deployment, token, host), stored))) {
    return { unchanged: true };
  }
  const policy = deployedPolicy(deployment);
  // Before the bill, which may be awaited or at fault for longer than EC2 remembers a short block.
  const terms = await blockTerms(store, deployment.capacityBlocks, policy.include, (problem) => log.warn(problem));
  const ports = { ...host, bills: billSources(deployment, token, host, terms), units: unitsIn(store, UNITS_PREFIX) };
  try {
    return await begin(ports, { month, asOf, policy, token });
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
