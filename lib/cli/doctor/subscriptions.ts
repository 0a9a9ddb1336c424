// Decides whether everyone that the policy names would receive a topic's mail, and who else would.

import { SNSClient } from "@aws-sdk/client-sns";
import { join as shellCommand } from "shlex";
import { deployedPolicy } from "../../adapters/aws/deployment.js";
import {
  addresseeOf,
  filterFor,
  reaches,
  type Subscription,
  subscriptionsOf,
} from "../../adapters/aws/sns-subscriptions.js";
import { type Check, examine, ok, problem, warning } from "../../checks/check.js";
import { listed } from "../../core/words.js";
import type { Policy } from "../../domain/policy/schema.js";
import { audienceKey, hasAddress, type Mailbox, mailboxesOf, recipientKey } from "../../pipeline/mail/notifier.js";
import type { Deployment } from "../../store/deployment.js";
import { type Audience, TOPICS, type Topic } from "../../store/messages.js";

/** Who must hear from each topic, whether or not the policy has an address for them. */
const ESSENTIAL: Readonly<Record<Topic, Audience>> = { statements: { kind: "finance" }, alerts: { kind: "platform" } };

export const FOLLOW_THE_LINK = "Have its owner follow the link in the mail from AWS Notifications.";

type Topics = Pick<Deployment, "topics" | "region" | "format">;

export async function checkTopics(deployment: Deployment): Promise<Check[]> {
  const sns = new SNSClient({ region: deployment.region });
  const checks = TOPICS.map((topic) =>
    examine("subscriptions", async () => {
      const subscriptions = await subscriptionsOf(sns, deployment.topics[topic]);
      return checkSubscriptions(topic, deployment, subscriptions, deployedPolicy(deployment));
    }),
  );
  return (await Promise.all(checks)).flat();
}

export function checkSubscriptions(
  topic: Topic,
  stack: Topics,
  subscriptions: Subscription[],
  policy: Policy,
): Check[] {
  const checks: Check[] = [];
  const essential = ESSENTIAL[topic];
  if (!hasAddress(policy, essential) && !reaches(subscriptions, addresseeOf(essential, undefined))) {
    const key = essential.kind === "finance" ? "finance.email" : `teams.${policy.idle.to}.email`;
    const message = `Nobody receives the ${topic} for ${essential.kind}.`;
    checks.push(problem("subscriptions", message, `Set ${key} in the policy, and deploy again.`));
  }
  const mailboxes = mailboxesOf(policy);
  for (const mailbox of mailboxes) {
    const { address, audiences } = mailbox;
    const own = subscriptions.filter(({ endpoint }) => recipientKey(endpoint) === recipientKey(address));
    const pending = own.length > 0 && own.every(({ confirmed }) => !confirmed);
    if (audiences.every((audience) => reaches(own, addresseeOf(audience, address)))) continue;
    const subscribe = subscribeCommand(topic, stack, mailbox);
    const message = `${address} ${pending ? "has not confirmed its subscription" : "is not subscribed"} to the ${topic}.`;
    const mend = `${FOLLOW_THE_LINK} To send a new one: ${subscribe}`;
    checks.push(problem("subscriptions", message, mend));
  }
  if (checks.length === 0) checks.push(ok("subscriptions", `The ${topic} reach everyone that the policy names.`));

  const named = new Set(mailboxes.map(({ address }) => recipientKey(address)));
  // A filter on `recipient` admits nothing once its address has left the policy. One on `audience` goes on.
  const others = subscriptions.filter(({ endpoint, confirmed, filter }) => {
    const mayBeOurs = stack.format === 1 ? named.has(recipientKey(endpoint)) : filter?.recipient !== undefined;
    return confirmed && !mayBeOurs;
  });
  if (others.length > 0) {
    const readers = others.map(({ endpoint, filter }) => `${endpoint} (${filter?.audience?.join(", ") ?? "all"})`);
    const message = `The ${topic} also go to ${listed(readers)}, by subscriptions that the stack does not own.`;
    const mend = "If one is not meant, delete it in the SNS console: it does not follow the policy.";
    checks.push(warning("other-subscriptions", message, mend));
  }
  return checks;
}

/** SNS drops a subscription that stays unconfirmed for two days, and deploying again does not bring it back. */
function subscribeCommand(topic: Topic, { topics, region, format }: Topics, { address, audiences }: Mailbox): string {
  const filter = format === 1 ? { audience: audiences.map(audienceKey) } : filterFor(address);
  const endpoint = ["--protocol", "email", "--notification-endpoint", address];
  const attributes = ["--attributes", JSON.stringify({ FilterPolicy: JSON.stringify(filter) })];
  return shellCommand([
    "aws",
    "sns",
    "subscribe",
    "--region",
    region,
    "--topic-arn",
    topics[topic],
    ...endpoint,
    ...attributes,
  ]);
}
