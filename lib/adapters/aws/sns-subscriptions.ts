import {
  GetSubscriptionAttributesCommand,
  paginateListSubscriptionsByTopic,
  type SNSClient,
} from "@aws-sdk/client-sns";
import * as z from "zod";
import { mapLimited } from "../../core/collections.js";
import { audienceKey, recipientKey } from "../../pipeline/mail/notifier.js";
import type { Audience } from "../../store/messages.js";
import { allOf } from "../all-of.js";

/** A filter that someone wrote by hand, with prefixes or exclusions, does not fit and counts as admitting all. */
const values = z.array(z.string()).optional().catch(undefined);
const filterSchema = z.object({ audience: values, recipient: values });

/** The attributes that say whom a message is for. One whose audience has no address has no `recipient`. */
export interface Addressee {
  readonly audience: string;
  readonly recipient?: string;
}

export interface Subscription {
  readonly endpoint: string;
  readonly confirmed: boolean;
  /** SNS lists neither of these for one that is pending. */
  readonly arn?: string;
  readonly filter?: z.infer<typeof filterSchema>;
}

export function addresseeOf(audience: Audience, address: string | undefined): Addressee {
  return { audience: audienceKey(audience), recipient: address && recipientKey(address) };
}

/** The filter of the stack's subscriptions. It never changes, since updating one that SNS has dropped fails a deploy. */
export function filterFor(address: string): { recipient: string[] } {
  return { recipient: [recipientKey(address)] };
}

export async function subscriptionsOf(client: SNSClient, topicArn: string): Promise<Subscription[]> {
  const pages = await allOf(paginateListSubscriptionsByTopic({ client }, { TopicArn: topicArn }));
  const listed = pages.flatMap((page) => page.Subscriptions ?? []);
  // An address whose owner has unsubscribed is listed for a while, with `Deleted` in place of an ARN.
  const standing = listed.filter(({ SubscriptionArn }) => SubscriptionArn !== "Deleted");
  return mapLimited(standing, 4, async ({ SubscriptionArn: arn, Endpoint: endpoint = "" }): Promise<Subscription> => {
    if (!arn?.startsWith("arn:")) return { endpoint, confirmed: false };
    const { Attributes = {} } = await client.send(new GetSubscriptionAttributesCommand({ SubscriptionArn: arn }));
    const filter = filterSchema.parse(JSON.parse(Attributes.FilterPolicy || "{}"));
    return { endpoint, confirmed: Attributes.PendingConfirmation !== "true", arn, filter };
  });
}

/** A queue can stand in for an address. Another person's mailbox, such as the team's former one, cannot. */
export function reaches(subscriptions: readonly Subscription[], { audience, recipient = "" }: Addressee): boolean {
  return subscriptions.some(
    ({ confirmed, endpoint, filter }) =>
      confirmed &&
      !(recipient && endpoint.includes("@") && recipientKey(endpoint) !== recipient) &&
      (filter?.audience?.includes(audience) ?? true) &&
      (filter?.recipient?.includes(recipient) ?? true),
  );
}
