import { setTimeout as sleep } from "node:timers/promises";
import { SESv2Client, SESv2ServiceException, SendEmailCommand } from "@aws-sdk/client-sesv2";
import type { Policy } from "../../domain/policy/schema.js";
import { addressOf, type Notifier } from "../../pipeline/mail/notifier.js";
import type { Deployment } from "../../store/deployment.js";
import type { Message, TextMessage, Topic } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";
import { clock } from "../clock.js";
import { composeMail } from "../mime.js";
import { deployedPolicy } from "./deployment.js";
import { SnsNotifier } from "./sns-notifier.js";

/** An account in SES's sandbox may send one mail a second. */
const GAP_MILLISECONDS = 1100;

/** SES has not taken the mail, and would not on another try. */
const REFUSALS = [
  "MessageRejected",
  "MailFromDomainNotVerifiedException",
  "AccountSuspendedException",
  "SendingPausedException",
  "BadRequestException",
  "NotFoundException",
];

export interface SesSettings {
  readonly sender: string;
  readonly store: ObjectStore;
  readonly policy: Policy;
  /** Takes what SES cannot: plain messages, readers with no address, and mail that it refuses. */
  readonly otherwise: Notifier;
  warn(warning: string): void;
}

/** How a deployment's statements leave: by SES where it has a sender, else on its topic. */
export function statementNotifier(store: ObjectStore, deployment: Deployment, warn: SesSettings["warn"]): Notifier {
  const { sender, topics, region } = deployment;
  const otherwise = new SnsNotifier(topics);
  if (sender === undefined) return otherwise;
  const client = new SESv2Client({ region, maxAttempts: 5 });
  return new SesNotifier({ sender, store, policy: deployedPolicy(deployment), otherwise, warn }, client);
}

class SesNotifier implements Notifier {
  #nextSend = 0;

  constructor(
    private readonly settings: SesSettings,
    private readonly client: SESv2Client,
  ) {}

  async send(topic: Topic, message: Message): Promise<void> {
    const to = addressOf(this.settings.policy, message.audience);
    if (message.channel === "text" && message.mail && to && (await this.#mail(topic, message, to))) return;
    await this.settings.otherwise.send(topic, message);
  }

  /** False if SES refuses it, as it does every unverified recipient of an account in its sandbox. */
  async #mail(topic: Topic, message: TextMessage, to: string): Promise<boolean> {
    const { sender, store, warn } = this.settings;
    const Data = await composeMail(store, message, { from: sender, to, topic, date: clock() });
    await sleep(Math.max(0, this.#nextSend - performance.now()));
    try {
      const Destination = { ToAddresses: [to] };
      await this.client.send(
        new SendEmailCommand({ FromEmailAddress: sender, Destination, Content: { Raw: { Data } } }),
      );
      return true;
    } catch (error) {
      if (!(error instanceof SESv2ServiceException && REFUSALS.includes(error.name))) throw error;
      warn(`SES refused the mail from ${sender} to ${to}, so it goes as text on the topic: ${error.message}`);
      return false;
    } finally {
      this.#nextSend = performance.now() + GAP_MILLISECONDS;
    }
  }
}
