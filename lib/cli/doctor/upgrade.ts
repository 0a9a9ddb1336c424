// Decides whether CloudFormation can create or update each subscription in the next deploy of an existing stack.

import { GetSubscriptionAttributesCommand, NotFoundException, SNSClient } from "@aws-sdk/client-sns";
import { join as shellCommand } from "shlex";
import { filterFor, type Subscription, subscriptionsOf } from "../../adapters/aws/sns-subscriptions.js";
import { type Check, ok, problem } from "../../checks/check.js";
import { LEAVE_OUT_CONTEXT, subscriptionName } from "../../config/subscriptions.js";
import { listed } from "../../core/words.js";
import type { Policy } from "../../domain/policy/schema.js";
import { mailboxesOf, recipientKey } from "../../pipeline/mail/notifier.js";
import type { Deployment } from "../../store/deployment.js";
import { TOPICS, type Topic } from "../../store/messages.js";

const CODE = "upgrade";

export interface ExistingStack {
  readonly deployment: Deployment;
  /** The subscriptions that CloudFormation takes the stack to have. */
  readonly subscriptions: readonly { readonly id: string; readonly arn: string }[];
  /** What stands for `cdk deploy` of this stack. */
  readonly deploy: readonly string[];
}

interface Obstacle {
  readonly topic: Topic;
  readonly address: string;
  /** One that someone made by hand. */
  readonly rival?: Subscription;
}

/** @param policy The one that is about to be deployed. */
export async function checkUpgrade(stack: ExistingStack, policy: Policy): Promise<Check[]> {
  const { region, format } = stack.deployment;
  const obstacles = (await Promise.all(TOPICS.map((topic) => obstaclesOn(topic, stack, policy)))).flat();
  if (obstacles.length === 0) return [ok(CODE, "No subscription stands in the way of the next deploy.")];

  const names = obstacles.map(({ topic, address }) => subscriptionName(topic, address));
  const refilter = obstacles.flatMap(({ address, rival }) => {
    const setting = ["--attribute-name", "FilterPolicy", "--attribute-value", JSON.stringify(filterFor(address))];
    const which = ["--region", region, "--subscription-arn", rival?.arn ?? ""];
    return rival?.arn ? [["aws", "sns", "set-subscription-attributes", ...which, ...setting]] : [];
  });
  // Until the new functions are deployed, nothing sets the attribute that the new filters ask for.
  const first = format === 1 ? [[...stack.deploy, "-c", `${LEAVE_OUT_CONTEXT}=${names.join(",")}`]] : [];
  const waiting = obstacles.flatMap(({ address, rival }) => (rival && !rival.arn ? [address] : []));
  const mend =
    waiting.length > 0
      ? `Have ${listed([...new Set(waiting)])} confirm, or wait two days for SNS to drop the request. Then run doctor again.`
      : ["Run these in order. No mail is lost.", ...[...first, ...refilter, stack.deploy].map(shellCommand)].join("\n");
  const which = obstacles.map(
    ({ topic, address, rival }) => `${address} (${topic}, ${rival ? "made by hand" : "dropped by SNS"})`,
  );
  return [problem(CODE, `The next deploy would fail, and roll back, on the subscriptions of ${listed(which)}.`, mend)];
}

async function obstaclesOn(
  topic: Topic,
  { deployment, subscriptions }: ExistingStack,
  policy: Policy,
): Promise<Obstacle[]> {
  const { region, topics, format } = deployment;
  const sns = new SNSClient({ region, maxAttempts: 5 });
  const standing = await subscriptionsOf(sns, topics[topic]);
  const obstacles: Obstacle[] = [];
  for (const { address } of mailboxesOf(policy)) {
    const key = recipientKey(address);
    const owned = subscriptions.find(({ id, arn }) => id.includes(key) && arn.startsWith(`${topics[topic]}:`));
    // Only a stack of format 1 has filters to update, and only one that SNS has dropped cannot be.
    if (owned && (format !== 1 || (await exists(sns, owned.arn)))) continue;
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
