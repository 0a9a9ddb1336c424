import { Annotations, CfnOutput } from "aws-cdk-lib";
import type { IGrantable } from "aws-cdk-lib/aws-iam";
import { Subscription, SubscriptionFilter, SubscriptionProtocol, Topic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";
import { groupBy } from "../core/collections.js";
import { InputError } from "../core/errors.js";
import { sha256 } from "../core/hash.js";
import type { Policy } from "../domain/policy/schema.js";
import { addressOf, audienceKey, recipientsOf, roomOf } from "../pipeline/mail/notifier.js";
import { roomsOf } from "../pipeline/watch/messages.js";
import { deliveriesPrefix } from "../store/layout.js";
import { TOPICS, type Topic as TopicName } from "../store/messages.js";
import { allow } from "./allow.js";
import type { LedgerBucket } from "./ledger-bucket.js";

/** Two resources an address or a chat room, within CloudFormation's 500 a stack and SNS's 200 filters a topic. */
const MAX_ADDRESSES = 180;
const MAX_FILTER_VALUES = 150;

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

  constructor(
    scope: Construct,
    id: string,
    private readonly props: TopicsProps,
  ) {
    super(scope, id);
    // The display name is the sender's name on the mail.
    this.statements = new Topic(this, "Statements", { displayName: "GPU statements", enforceSSL: true });
    this.alerts = new Topic(this, "Alerts", { displayName: "GPU alerts", enforceSSL: true });

    // SNS allows an address one subscription to a topic, so teams that share an address share a filter.
    const byAddress = groupBy(recipientsOf(props.policy), ({ address }) => address.toLowerCase());
    const rooms = roomsOf(props.policy).map(roomOf);
    const isCrowded = [...byAddress.values()].some(({ length }) => length > MAX_FILTER_VALUES);
    if (byAddress.size + rooms.length > MAX_ADDRESSES || isCrowded) {
      const problem =
        `a deployment can mail ${MAX_ADDRESSES} addresses, each for up to ${MAX_FILTER_VALUES} teams. ` +
        "A chat topic counts as an address.";
      throw new InputError("the policy's `teams`", problem, "Regroup the teams' addresses, or split the deployment.");
    }
    for (const [address, recipients] of byAddress) {
      const allowlist = recipients.map(({ audience }) => audienceKey(audience));
      const digest = sha256(address).slice(0, 12);
      for (const topic of TOPICS) {
        new Subscription(this[topic], digest, {
          topic: this[topic],
          protocol: SubscriptionProtocol.EMAIL,
          endpoint: recipients[0].address,
          filterPolicy: { audience: SubscriptionFilter.stringFilter({ allowlist }) },
        });
      }
    }
    this.chat = new Map(rooms.map((room) => [room, this.#chatTopic(room)]));
    this.#warnOfMissingAddresses();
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
    const { topicArn } = this[topic];
    allow(grantee, ["sns:Publish"], [topicArn]);
    if (topic === "statements") {
      allow(grantee, ["sns:ListSubscriptionsByTopic", "sns:GetSubscriptionAttributes"], [topicArn, `${topicArn}:*`]);
    }
  }

  #chatTopic(room: string): Topic {
    const topic = new Topic(this, `Chat-${room}`, { enforceSSL: true });
    new CfnOutput(topic, "Arn", { value: topic.topicArn, description: `The chat topic for ${room}, for Amazon Q` });
    return topic;
  }

  #warnOfMissingAddresses(): void {
    const { policy } = this.props;
    const warn = (id: string, text: string): void => Annotations.of(this).addWarningV2(`gpuledger:${id}`, text);
    if (!addressOf(policy, { kind: "finance" })) {
      warn("finance-address", "The policy has no finance.email, so nobody is subscribed to finance's statement.");
    }
    if (!addressOf(policy, { kind: "platform" })) {
      warn("platform-address", `The policy has no teams.${policy.idle.to}.email, so nobody is subscribed to alarms.`);
    }
  }
}
