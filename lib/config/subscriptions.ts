// How one deploy is told to leave out subscriptions that CloudFormation could not create or update.

import { recipientKey } from "../pipeline/mail/notifier.js";
import type { Topic } from "../store/messages.js";

/** The CDK context key. Its value is their names, between commas. */
export const LEAVE_OUT_CONTEXT = "gpuledger:leaveOut";

export function subscriptionName(topic: Topic, address: string): string {
  return `${topic}/${recipientKey(address)}`;
}
