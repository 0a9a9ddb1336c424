import { randomUUID } from "node:crypto";
import { SNSClient } from "@aws-sdk/client-sns";
import { AthenaBill } from "../../adapters/aws/athena-bill.js";
import { deployedPolicy } from "../../adapters/aws/deployment.js";
import { S3Store, s3Client } from "../../adapters/aws/s3-store.js";
import { subscriptionsOf } from "../../adapters/aws/sns-subscriptions.js";
import { formatMinute, HOUR, type Instant } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Deployment } from "../../store/deployment.js";
import { BLOCKS, readLastRun } from "../../store/host.js";
import { BLOCKS_KEY, EXPORTS_PREFIX } from "../../store/layout.js";
import { TOPICS } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";
import { type Check, examine, ok, problem, warning } from "./check.js";
import { checkExports } from "./exports.js";
import { checkReport } from "./report.js";
import { checkSubscriptions } from "./subscriptions.js";

const RUN_OVERDUE_SECONDS = 26 * HOUR;
const RUN_NOW = "To run now, start the stack's state machine with {}.";

/** Everything about a deployed stack. It changes nothing, but for the results of two Athena queries. */
export async function checkDeployment(store: ObjectStore, deployment: Deployment, asOf: Instant): Promise<Check[]> {
  const { region, clusters, topics } = deployment;
  const policy = deployedPolicy(deployment);
  const exports = new S3Store(store.locate(EXPORTS_PREFIX), s3Client(region));
  const sns = new SNSClient({ region });
  const checks = await Promise.all([
    examine("report", () => checkBill(deployment, policy, asOf)),
    examine("exports", () => checkExports(exports, asOf, clusters)),
    ...TOPICS.map((topic) =>
      examine("subscriptions", async () =>
        checkSubscriptions(topic, topics[topic], await subscriptionsOf(sns, topics[topic]), policy),
      ),
    ),
    examine("runs", () => checkLastRun(store, asOf)),
    examine("capacity-blocks", () => checkBlocks(store)),
  ]);
  return checks.flat();
}

async function checkBill({ bill: settings, region }: Deployment, policy: Policy, asOf: Instant): Promise<Check[]> {
  const bill = new AthenaBill(settings, { region, identity: randomUUID() });
  const files = await bill.files();
  if (files.length === 0 && settings.ownExport) {
    const mend = "The first delivery takes up to a day. After that, check the export's status in the Billing console.";
    return [warning("report", `AWS has not delivered the report to ${settings.location} yet.`, mend)];
  }
  const stray = files.findLast(({ url }) => !url.startsWith(settings.location));
  const access = stray
    ? problem(
        "permissions",
        `The functions may read ${settings.location}, but the table also reads ${stray.url}.`,
        "Set `bill.location` to a prefix that holds all of the table's files, and deploy again.",
      )
    : ok("permissions", "All of the report's files lie where the functions may read.");
  return [...(await examine("report", () => checkReport(bill, policy, asOf))), access];
}

/** Only a run tries the functions' own permissions, since doctor has other credentials. */
async function checkLastRun(store: ObjectStore, asOf: Instant): Promise<Check[]> {
  const run = await readLastRun(store);
  if (!run) return [warning("runs", "No run has finished yet, so the functions' permissions are untried.", RUN_NOW)];
  const ended = `The latest run ended at ${formatMinute(run.at)}`;
  const checks = run.failures.map((failure) => {
    if (!/not authorized|access ?denied/i.test(failure)) {
      return problem("runs", `${ended} and failed. ${failure}`, `Mend that. ${RUN_NOW}`);
    }
    const mend =
      "The stack grants its own roles what they need: look for a bucket, key or organization policy that denies it.";
    return problem("permissions", `${ended} and was refused. ${failure}`, mend);
  });
  if (asOf - run.at > RUN_OVERDUE_SECONDS) {
    const mend = "Check the daily schedule in EventBridge Scheduler, and the executions of the state machine.";
    checks.push(problem("runs", `${ended}, over a day ago.`, mend));
  }
  const outcomes = [...run.reconciled.map((month) => `${month}: reconciled.`), ...run.waiting];
  return checks.length > 0 ? checks : [ok("runs", [`${ended}.`, ...outcomes].join(" "))];
}

async function checkBlocks(store: ObjectStore): Promise<Check[]> {
  const record = (await BLOCKS.find(store, BLOCKS_KEY))?.value;
  if (!record) return [];
  const mend =
    "Deploy that account's gpuledger-<name>-blocks-<account> stack, or correct `capacityBlocks` in the config. " +
    "Until then its blocks are priced only if the policy lists them.";
  const { problems, terms } = record;
  if (problems.length === 0) return [ok("capacity-blocks", `Capacity Block terms known: ${terms.length}.`)];
  return problems.map((each) => problem("capacity-blocks", `Blocks cannot be read in ${each}`, mend));
}
