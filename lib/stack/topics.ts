import { Annotations, CfnOutput } from "aws-cdk-lib";
import type { IGrantable } from "aws-cdk-lib/aws-iam";
import { Subscription, SubscriptionFilter, SubscriptionProtocol, Topic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";
import {
  LEAVE_OUT_CONTEXT,
  subscriptionName,
  subscriptionsFor,
  type WantedSubscription,
} from "../config/subscriptions.js";
import { InputError } from "../core/errors.js";
import type { Policy } from "../domain/policy/schema.js";
import { addressesOf, hasAddress, mailboxesOf, recipientKey, roomOf } from "../pipeline/mail/notifier.js";
import { roomsOf } from "../pipeline/watch/messages.js";
import { deliveriesPrefix } from "../store/layout.js";
import type { Topic as TopicName } from "../store/messages.js";
import { allow } from "./allow.js";
import type { LedgerBucket } from "./ledger-bucket.js";
import { underlying } from "./underlying.js";

/** Two resources an address or a chat room, within CloudFormation's 500 a stack and SNS's 200 filters a topic. */
const MAX_ADDRESSES = 180;

export interface TopicsProps {
  readonly policy: Policy;
  readonly bucket: LedgerBucket;
}

/** The statements and alerts topics, with a subscription for each address in the policy that admits only its own. */
export class Topics extends Construct {
  readonly statements: Topic;
  readonly alerts: Topic;
  /** For Amazon Q, by room: `shared`, `platform` or `team:<name>`. */
  readonly chat: ReadonlyMap<string, Topic>;
  readonly wanted: readonly WantedSubscription[];
  readonly subscriptions: readonly Subscription[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: TopicsProps,
  ) {
    super(scope, id);
    // The display name is the sender's name on the mail.
    this.statements = new Topic(this, "Statements", { displayName: "GPU statements", enforceSSL: true });
    this.alerts = new Topic(this, "Alerts", { displayName: "GPU alerts", enforceSSL: true });

    const mailboxes = mailboxesOf(props.policy);
    const rooms = roomsOf(props.policy).map(roomOf);
    if (mailboxes.length + rooms.length > MAX_ADDRESSES) {
      const problem = `a deployment can mail ${MAX_ADDRESSES} addresses. A chat topic counts as an address.`;
      throw new InputError("the policy's `teams`", problem, "Regroup the teams' addresses, or split the deployment.");
    }
    const leftOut = String(this.node.tryGetContext(LEAVE_OUT_CONTEXT) ?? "").split(",");
    this.wanted = subscriptionsFor(props.policy).filter((each) => !leftOut.includes(subscriptionName(each)));
    this.subscriptions = this.wanted.map(({ topic, address }) => this.#subscribe(topic, address));
    this.chat = new Map(rooms.map((room) => [room, this.#chatTopic(room)]));
    this.#warnOfAddresses();
  }

  /** For the deployment's record. */
  get chatArns(): Record<string, string> {
    return Object.fromEntries([...this.chat].map(([room, { topicArn }]) => [room, topicArn]));
  }

  allowChat(grantee: IGrantable): void {
    allow(grantee, ["sns:Publish"], Object.values(this.chatArns));
  }

  /** To leave messages for another function to send. */
  allowQueueing(grantee: IGrantable, topic: TopicName): void {
    const waiting = [deliveriesPrefix(topic, "waiting")];
    this.props.bucket.allow(grantee, { read: [deliveriesPrefix(topic)], write: waiting, delete: waiting });
  }

  /** All that `sendWaiting` and the SNS notifier need for one topic. */
  allowDelivery(grantee: IGrantable, topic: TopicName): void {
    this.allowQueueing(grantee, topic);
    this.props.bucket.allow(grantee, { write: [deliveriesPrefix(topic, "sent")] });
    allow(grantee, ["sns:Publish"], [this[topic].topicArn]);
    this.allowListing(grantee, topic);
  }

  allowListing(grantee: IGrantable, topic: TopicName): void {
    const { topicArn } = this[topic];
    allow(grantee, ["sns:ListSubscriptionsByTopic", "sns:GetSubscriptionAttributes"], [topicArn, `${topicArn}:*`]);
  }

  /** Its id and its properties depend on the address alone, so no change to the teams touches it. */
  #subscribe(topic: TopicName, address: string): Subscription {
    const subscription = new Subscription(this[topic], recipientKey(address), {
      topic: this[topic],
      protocol: SubscriptionProtocol.EMAIL,
      endpoint: address,
      filterPolicy: { recipient: SubscriptionFilter.stringFilter({ allowlist: [recipientKey(address)] }) },
    });
    underlying(subscription).addPropertyOverride("FilterPolicyScope", "MessageAttributes");
    return subscription;
  }

  #chatTopic(room: string): Topic {
    const topic = new Topic(this, `Chat-${room}`, { enforceSSL: true });
    new CfnOutput(topic, "Arn", { value: topic.topicArn, description: `The chat topic for ${room}, for Amazon Q` });
    return topic;
  }

  #warnOfAddresses(): void {
    const { policy } = this.props;
    const warn = (id: string, text: string): void => Annotations.of(this).addWarningV2(`gpuledger:${id}`, text);
    for (const { address, audiences } of mailboxesOf(policy)) {
      const other = audiences
        .flatMap((audience) => addressesOf(policy, audience))
        .find((each) => each !== address && recipientKey(each) === recipientKey(address));
      if (!other) continue;
      const risk = "If their order changes, its owner must confirm again. Write it everywhere as";
      warn("address-spelling", `The policy has both ${address} and ${other}. ${risk} ${address}.`);
    }
    if (!hasAddress(policy, { kind: "finance" })) {
      warn("finance-address", "The policy has no finance.email, so nobody is subscribed to finance's statement.");
    }
    if (!hasAddress(policy, { kind: "platform" })) {
      warn("platform-address", `The policy has no teams.${policy.idle.to}.email, so nobody is subscribed to alarms.`);
    }
  }
}
