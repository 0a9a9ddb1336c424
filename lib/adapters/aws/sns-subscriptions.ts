import {
  GetSubscriptionAttributesCommand,
  paginateListSubscriptionsByTopic,
  type SNSClient,
} from "@aws-sdk/client-sns";
import * as z from "zod";
import { mapLimited } from "../../core/collections.js";
import { allOf } from "../all-of.js";

export interface Subscription {
  readonly endpoint: string;
  readonly confirmed: boolean;
  /** The audience keys that its filter admits. Absent when it does not filter on them, or is not confirmed. */
  readonly audiences?: readonly string[];
}

/** A filter that someone wrote by hand, with prefixes or exclusions, does not fit and counts as admitting all. */
const audienceFilter = z.object({ audience: z.array(z.string()) });

export async function subscriptionsOf(client: SNSClient, topicArn: string): Promise<Subscription[]> {
  const pages = await allOf(paginateListSubscriptionsByTopic({ client }, { TopicArn: topicArn }));
  const listed = pages.flatMap((page) => page.Subscriptions ?? []);
  return mapLimited(listed, 4, async ({ SubscriptionArn, Endpoint: endpoint = "" }): Promise<Subscription> => {
    // In place of an ARN, SNS lists `PendingConfirmation` or `Deleted`.
    if (!SubscriptionArn?.startsWith("arn:")) return { endpoint, confirmed: false };
    const { Attributes = {} } = await client.send(new GetSubscriptionAttributesCommand({ SubscriptionArn }));
    const filter = audienceFilter.safeParse(JSON.parse(Attributes.FilterPolicy || "{}"));
    return { endpoint, confirmed: Attributes.PendingConfirmation !== "true", audiences: filter.data?.audience };
  });
}

export function reaches(subscriptions: readonly Subscription[], audienceKey: string): boolean {
  return subscriptions.some(({ confirmed, audiences }) => confirmed && (audiences?.includes(audienceKey) ?? true));
}
