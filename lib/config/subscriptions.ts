// The subscriptions that a policy asks for, and how one deploy is told to leave some out.

import type { Policy } from "../domain/policy/schema.js";
import { mailboxesOf, recipientKey } from "../pipeline/mail/notifier.js";
import { TOPICS, type Topic } from "../store/messages.js";

/** The CDK context key. Its value is their names, between commas. */
export const LEAVE_OUT_CONTEXT = "gpuledger:leaveOut";

export interface WantedSubscription {
  readonly topic: Topic;
  readonly address: string;
}

export function subscriptionsFor(policy: Policy): WantedSubscription[] {
  return mailboxesOf(policy).flatMap(({ address }) => TOPICS.map((topic) => ({ topic, address })));
}

export function subscriptionName({ topic, address }: WantedSubscription): string {
  return `${topic}/${recipientKey(address)}`;
}
