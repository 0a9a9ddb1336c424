import { type Answer, xml } from "./endpoint.js";

/** A reply in the protocol of SNS, STS and CloudFormation. */
export function queryReply(operation: string, result) {
  return { body: xml({ [`${operation}Response`]: { [`${operation}Result`]: result } }) };
}

/** Each subscription is its filter, or `pending`. They are listed one to a page. */
export function fakeSns(subscriptions, onPublish = () => {}): Answer {
  return ({ operation, input }) => {
    if (operation === "Publish") {
      onPublish();
      return queryReply(operation, { MessageId: "1" });
    }
    if (operation === "GetSubscriptionAttributes") {
      const value = JSON.stringify(subscriptions[input.SubscriptionArn.split(":")[1]]);
      return queryReply(operation, { Attributes: { entry: value && { key: "FilterPolicy", value } } });
    }
    const index = Number(input.NextToken ?? 0);
    const SubscriptionArn = subscriptions[index] === "pending" ? "PendingConfirmation" : `arn:${index}`;
    const member = index < subscriptions.length ? { SubscriptionArn } : undefined;
    const NextToken = index + 1 < subscriptions.length ? index + 1 : undefined;
    return queryReply(operation, { Subscriptions: { member }, NextToken });
  };
}
