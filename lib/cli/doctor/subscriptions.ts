// Decides whether everyone that the policy names would receive a topic's mail.

import { join as shellCommand } from "shlex";
import { reaches, type Subscription } from "../../adapters/aws/sns-subscriptions.js";
import { groupBy } from "../../core/collections.js";
import type { Policy } from "../../domain/policy/schema.js";
import { addressOf, audienceKey, recipientsOf } from "../../pipeline/mail/notifier.js";
import type { Audience, Topic } from "../../store/messages.js";
import { type Check, ok, problem } from "./check.js";

/** Who must hear from each topic, whether or not the policy has an address for them. */
const ESSENTIAL: Readonly<Record<Topic, Audience>> = { statements: { kind: "finance" }, alerts: { kind: "platform" } };

export function checkSubscriptions(topic: Topic, arn: string, subscriptions: Subscription[], policy: Policy): Check[] {
  const unreached = (audience: Audience): boolean => !reaches(subscriptions, audienceKey(audience));
  const checks: Check[] = [];
  const essential = ESSENTIAL[topic];
  if (!addressOf(policy, essential) && unreached(essential)) {
    const key = essential.kind === "finance" ? "finance.email" : `teams.${policy.idle.to}.email`;
    const message = `Nobody receives the ${topic} for ${essential.kind}.`;
    checks.push(problem("subscriptions", message, `Set ${key} in the policy, and deploy again.`));
  }
  for (const [mailbox, recipients] of groupBy(recipientsOf(policy), ({ address }) => address.toLowerCase())) {
    const [{ address }] = recipients;
    const audiences = recipients.map(({ audience }) => audience);
    const own = subscriptions.filter(({ endpoint }) => endpoint.toLowerCase() === mailbox);
    const pending = own.length > 0 && own.every(({ confirmed }) => !confirmed);
    if (!pending && !audiences.some(unreached)) continue;
    const subscribe = subscribeCommand(arn, address, audiences);
    const message = `${address} ${pending ? "has not confirmed its subscription" : "is not subscribed"} to the ${topic}.`;
    const mend = `Have its owner follow the link in the mail from AWS Notifications. To send a new one: ${subscribe}`;
    checks.push(problem("subscriptions", message, mend));
  }
  return checks.length > 0 ? checks : [ok("subscriptions", `The ${topic} reach everyone that the policy names.`)];
}

/** SNS drops a subscription that stays unconfirmed for two days, and deploying again does not bring it back. */
function subscribeCommand(arn: string, address: string, audiences: readonly Audience[]): string {
  const filter = JSON.stringify({ audience: audiences.map(audienceKey) });
  const topic = ["--region", arn.split(":")[3] ?? "", "--topic-arn", arn];
  const endpoint = ["--protocol", "email", "--notification-endpoint", address];
  const attributes = ["--attributes", JSON.stringify({ FilterPolicy: filter })];
  return shellCommand(["aws", "sns", "subscribe", ...topic, ...endpoint, ...attributes]);
}
