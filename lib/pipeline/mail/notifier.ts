import { groupBy, own } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Audience, ChatMessage, Message, Topic } from "../../store/messages.js";

/** SNS, or an outbox folder. Send through `enqueue` and `sendWaiting`, which send each message once. */
export interface Notifier {
  /** True where sending a message again only replaces it, so that a run need not wait out a crashed one. */
  readonly idempotent?: boolean;
  /** How many messages it may be given at a time, where their order does not matter. By default, one. */
  readonly atOnce?: number;
  /** @throws Unreachable */
  send(topic: Topic, message: Message): Promise<void>;
}

/** Nobody would receive the message, so it was not sent. */
export class Unreachable extends Error {
  override readonly name: string = "Unreachable";
}

/** `finance`, `platform` or `team:search`: the attribute `audience`. Always plain ASCII. */
export function audienceKey(audience: Audience): string {
  if (audience.kind !== "team") return audience.kind;
  // The trip through UTF-8 replaces lone surrogates, on which encodeURIComponent throws.
  return `team:${encodeURIComponent(Buffer.from(audience.team).toString())}`;
}

/** `shared`, or the audience's key. */
export function roomOf({ shared, audience }: Pick<ChatMessage, "shared" | "audience">): string {
  return shared ? "shared" : audienceKey(audience);
}

/** The platform audience is reached at the addresses of the policy's `idle.to` team. */
export function addressesOf(policy: Policy, audience: Audience): string[] {
  const reader =
    audience.kind === "finance"
      ? policy.finance
      : own(policy.teams, audience.kind === "team" ? audience.team : policy.idle.to);
  const written = [reader?.email ?? []].flat();
  return [...groupBy(written, recipientKey).values()].map(([first]) => first);
}

export function hasAddress(policy: Policy, audience: Audience): boolean {
  return addressesOf(policy, audience).length > 0;
}

/** Where there are several deployments, a subject says which one it is from. */
export function subjectFrom(deployment: string | undefined, subject: string): string {
  return deployment === undefined ? subject : `[${deployment}] ${subject}`;
}

/** The attribute `recipient`, on which an address's subscriptions filter. It depends on nothing that can change. */
export function recipientKey(address: string): string {
  return sha256(address.toLowerCase()).slice(0, 12);
}

export interface Mailbox {
  /** As the policy first spells it. */
  readonly address: string;
  readonly audiences: readonly [Audience, ...Audience[]];
}

/** Every address in the policy. SNS allows each one subscription to a topic, which its audiences share. */
export function mailboxesOf(policy: Policy): Mailbox[] {
  const teams = Object.keys(policy.teams).map((team): Audience => ({ kind: "team", team }));
  const audiences: Audience[] = [{ kind: "finance" }, { kind: "platform" }, ...teams];
  const addressed = audiences.flatMap((audience) =>
    addressesOf(policy, audience).map((address) => ({ audience, address })),
  );
  return [...groupBy(addressed, ({ address }) => recipientKey(address)).values()].map(([first, ...others]) => ({
    address: first.address,
    audiences: [first.audience, ...others.map(({ audience }) => audience)],
  }));
}
