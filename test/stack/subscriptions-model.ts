import { type Answer, failure } from "../adapters/aws/endpoint.js";
import { queryReply } from "../adapters/aws/fake-sns.js";
import type { ResolvedStack } from "./synth.js";

const TYPE = "AWS::SNS::Subscription";
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * CloudFormation and SNS, as far as subscriptions go. An update first reads the old ARN, a second subscription of an
 * address is refused unless it is alike, a delete comes last and ignores what is gone, and a failure undoes the deploy.
 */
export class SubscriptionsModel {
  /** SNS's, by ARN. */
  subscriptions = new Map<string, { TopicArn: string; Endpoint: string; FilterPolicy; confirmed: boolean }>();
  /** CloudFormation's: the ARN of each logical id. */
  owned = new Map<string, string>();
  stack?: ResolvedStack;
  /** A logical id that could not be rolled back. */
  stuck?: string;
  #made = 0;

  deploy(next: ResolvedStack) {
    const before = structuredClone({ subscriptions: this.subscriptions, owned: this.owned });
    const [old, wanted] = [this.stack?.all(TYPE) ?? [], next.all(TYPE)];
    try {
      for (const { id, properties } of wanted) {
        const was = old.find((each) => each.id === id)?.properties;
        if (!was) this.owned.set(id, this.subscribe(properties));
        else if (["TopicArn", "Endpoint", "Protocol"].some((key) => was[key] !== properties[key]))
          throw new Error(`${id} is replaced`);
        else if (!same(was, properties)) this.setFilter(this.owned.get(id), properties.FilterPolicy);
      }
    } catch (error) {
      Object.assign(this, before);
      throw error;
    }
    for (const { id } of old.filter(({ id }) => !wanted.some((each) => each.id === id))) {
      this.subscriptions.delete(this.owned.get(id));
      this.owned.delete(id);
    }
    this.stack = next;
  }

  subscribe({ TopicArn, Endpoint, FilterPolicy }) {
    const [arn = `${TopicArn}:${this.#made++}`, existing] = this.find(TopicArn, Endpoint) ?? [];
    if (existing && !same(existing.FilterPolicy, FilterPolicy))
      throw new Error("Subscription already exists with different attributes");
    this.subscriptions.set(arn, existing ?? { TopicArn, Endpoint, FilterPolicy, confirmed: false });
    return arn;
  }

  setFilter(arn: string, FilterPolicy) {
    if (!this.subscriptions.has(arn)) throw new Error("NotFound");
    this.subscriptions.get(arn).FilterPolicy = FilterPolicy;
  }

  find(topicArn: string, address: string) {
    return [...this.subscriptions].find(([, each]) => each.TopicArn === topicArn && each.Endpoint === address);
  }

  confirmAll() {
    for (const each of this.subscriptions.values()) each.confirmed = true;
  }

  /** The subjects that each address has been sent. */
  readonly mail: Record<string, string[]> = {};

  sns: Answer = (request) => {
    const { operation, input } = request;
    const ofTopic = [...this.subscriptions].filter(([, { TopicArn }]) => TopicArn === input.TopicArn);
    if (operation === "ListSubscriptionsByTopic") {
      const member = ofTopic.map(([arn, { Endpoint, confirmed }]) => ({
        Endpoint,
        SubscriptionArn: confirmed ? arn : "PendingConfirmation",
      }));
      return queryReply(operation, { Subscriptions: { member } });
    }
    if (operation === "Publish") {
      const attribute = (name) =>
        input[
          Object.keys(input)
            .find((key) => input[key] === name && key.endsWith(".Name"))
            ?.replace(/Name$/, "Value.StringValue")
        ];
      for (const [, { Endpoint, FilterPolicy, confirmed }] of ofTopic) {
        const admits = Object.entries(FilterPolicy).every(([name, values]) => values.includes(attribute(name)));
        if (confirmed && admits) this.mail[Endpoint] = [...(this.mail[Endpoint] ?? []), input.Subject];
      }
      return queryReply(operation, { MessageId: "1" });
    }
    const found = this.subscriptions.get(input.SubscriptionArn);
    if (!found) return failure(request, 404, "NotFound");
    return queryReply(operation, {
      Attributes: { entry: { key: "FilterPolicy", value: JSON.stringify(found.FilterPolicy) } },
    });
  };

  cloudformation: Answer = ({ operation }) => {
    const member = this.stack.resources.map(({ id, type, ref }) => ({
      LogicalResourceId: id,
      ResourceType: type,
      ResourceStatus: id === this.stuck ? "UPDATE_FAILED" : "CREATE_COMPLETE",
      PhysicalResourceId: this.owned.get(id) ?? ref,
    }));
    return queryReply(operation, { StackResourceSummaries: { member } });
  };
}
