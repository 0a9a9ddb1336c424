// Decides whether CloudFormation can create or update each subscription in the next deploy of an existing stack.

import { GetSubscriptionAttributesCommand, NotFoundException, SNSClient } from "@aws-sdk/client-sns";
import { join as shellCommand } from "shlex";
import { filterFor, type Subscription, subscriptionsOf } from "../adapters/aws/sns-subscriptions.js";
import type { StackResource } from "../adapters/aws/stack-resources.js";
import {
  LEAVE_OUT_CONTEXT,
  subscriptionName,
  subscriptionsFor,
  type WantedSubscription,
} from "../config/subscriptions.js";
import { counted, listed } from "../core/words.js";
import type { Policy } from "../domain/policy/schema.js";
import { recipientKey } from "../pipeline/mail/notifier.js";
import type { Deployment } from "../store/deployment.js";
import { TOPICS, type Topic } from "../store/messages.js";
import { type Check, ok, problem } from "./check.js";

const CODE = "upgrade";
const SUBSCRIPTION = "AWS::SNS::Subscription";

export interface ExistingStack {
  readonly deployment: Deployment;
  readonly resources: readonly StackResource[];
}

interface Obstacle extends WantedSubscription {
  /** One that someone made by hand. */
  readonly rival?: Subscription;
}

export async function obstaclesTo(stack: ExistingStack, wanted: readonly WantedSubscription[]): Promise<Obstacle[]> {
  const addressesOn = (topic: Topic): string[] =>
    wanted.flatMap((each) => (each.topic === topic ? [each.address] : []));
  return (await Promise.all(TOPICS.map((topic) => obstaclesOn(topic, stack, addressesOn(topic))))).flat();
}

/**
 * @param policy The one that is about to be deployed.
 * @param deploy The command that deploys this stack.
 */
export async function checkUpgrade(stack: ExistingStack, policy: Policy, deploy: string[]): Promise<Check[]> {
  const { region, format, stack: name } = stack.deployment;
  const stuck = stack.resources.filter(({ type, status }) => type === SUBSCRIPTION && status === "UPDATE_FAILED");
  if (stuck.length > 0) {
    const which = ["--region", region, "--stack-name", name, "--resources-to-skip", ...stuck.map(({ id }) => id)];
    const resume = shellCommand(["aws", "cloudformation", "continue-update-rollback", ...which]);
    const mend = `Run this, then doctor, and deploy at once. Until then mail to those addresses can be lost.\n${resume}`;
    return [problem(CODE, `A deploy could not roll back ${counted(stuck.length, "subscription")}.`, mend)];
  }
  const obstacles = await obstaclesTo(stack, subscriptionsFor(policy));
  if (obstacles.length === 0) return [ok(CODE, "No subscription stands in the way of the next deploy.")];

  const names = obstacles.map(subscriptionName);
  const refilter = obstacles.flatMap(({ address, rival }) => {
    const setting = ["--attribute-name", "FilterPolicy", "--attribute-value", JSON.stringify(filterFor(address))];
    const which = ["--region", region, "--subscription-arn", rival?.arn ?? ""];
    return rival?.arn ? [["aws", "sns", "set-subscription-attributes", ...which, ...setting]] : [];
  });
  // Until the new functions are deployed, nothing sets the attribute that the new filters ask for.
  const first = format === 1 ? [[...deploy, "-c", `${LEAVE_OUT_CONTEXT}=${names.join(",")}`]] : [];
  const waiting = obstacles.flatMap(({ address, rival }) => (rival && !rival.arn ? [address] : []));
  const mend =
    waiting.length > 0
      ? `Have ${listed([...new Set(waiting)])} confirm, or wait two days for SNS to drop the request. Then run doctor again.`
      : ["Run these in order. Meanwhile their mail waits.", ...[...first, ...refilter, deploy].map(shellCommand)].join(
          "\n",
        );
  const which = obstacles.map(
    ({ topic, address, rival }) => `${address} (${topic}, ${rival ? "made by hand" : "dropped by SNS"})`,
  );
  return [problem(CODE, `The next deploy would fail on the subscriptions of ${listed(which)}.`, mend)];
}

async function obstaclesOn(
  topic: Topic,
  { deployment, resources }: ExistingStack,
  addresses: readonly string[],
): Promise<Obstacle[]> {
  const { region, topics, format } = deployment;
  const sns = new SNSClient({ region, maxAttempts: 5 });
  const standing = await subscriptionsOf(sns, topics[topic]);
  const obstacles: Obstacle[] = [];
  for (const address of addresses) {
    const key = recipientKey(address);
    const owned = resources.find(
      ({ id, physicalId }) => id.includes(key) && physicalId.startsWith(`${topics[topic]}:`),
    );
    // Only a stack of format 1 has filters to update, and only one that SNS has dropped cannot be.
    if (owned && (format !== 1 || (await exists(sns, owned.physicalId)))) continue;
    // SNS refuses a second subscription of an address unless it has the same filter, which a pending one does not show.
    const rival = standing.find(({ endpoint, arn, filter }) => {
      const differs = arn ? filter?.audience !== undefined || filter?.recipient?.join() !== key : format === 1;
      return recipientKey(endpoint) === key && differs;
    });
    if (owned || rival) obstacles.push({ topic, address, rival });
  }
  return obstacles;
}

/** Asks as CloudFormation does before an update. */
async function exists(sns: SNSClient, SubscriptionArn: string): Promise<boolean> {
  try {
    await sns.send(new GetSubscriptionAttributesCommand({ SubscriptionArn }));
    return true;
  } catch (error) {
    if (error instanceof NotFoundException) return false;
    throw error;
  }
}
