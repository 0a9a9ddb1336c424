import * as z from "zod";
import { own } from "../../core/collections.js";
import type { Policy } from "../../domain/policy/schema.js";

export const TOPICS = ["statements", "alerts"] as const;
export type Topic = (typeof TOPICS)[number];

const audienceSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("finance") }),
  z.object({ kind: z.literal("platform") }),
  z.object({ kind: z.literal("team"), team: z.string() }),
]);
export type Audience = z.infer<typeof audienceSchema>;

const addressed = {
  /** The same whenever the same news is composed again, such as `statement/2026-10/closed/finance`. */
  id: z.string().min(1),
  audience: audienceSchema,
  /** An instant after which it is no use, and is dropped if it still waits. By default it waits for ever. */
  expires: z.number().optional(),
};

/** Plain text on the topic. Subscriptions can filter on `audience`, and on `attributes`. */
const textMessage = z.object({
  ...addressed,
  channel: z.literal("text"),
  subject: z.string(),
  body: z.string(),
  attributes: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
  /** For a notifier that sends mail: an HTML body, and the files of the store to attach. */
  mail: z
    .object({ html: z.string().optional(), attachments: z.array(z.object({ key: z.string(), name: z.string() })) })
    .optional(),
});

/** For Slack or Teams, on a topic of its own, since Amazon Q drops plain text. */
const chatMessage = z.object({
  ...addressed,
  channel: z.literal("chat"),
  /** For the room that all teams share, in place of the audience's own. */
  shared: z.boolean(),
  /** An Amazon Q custom notification, as JSON text. */
  body: z.string(),
});

/** One member for each channel. A message waits in the store as JSON. */
export const messageSchema = z.discriminatedUnion("channel", [textMessage, chatMessage]);
export type Message = z.infer<typeof messageSchema>;
export type TextMessage = z.infer<typeof textMessage>;
export type ChatMessage = z.infer<typeof chatMessage>;

/** SNS, or an outbox folder. Send through `enqueue` and `sendWaiting`, which send each message once. */
export interface Notifier {
  /** True where sending a message again only replaces it, so that a run need not wait out a crashed one. */
  readonly idempotent?: boolean;
  /** @throws Unreachable */
  send(topic: Topic, message: Message): Promise<void>;
}

/** Nobody would receive the message, so it was not sent. */
export class Unreachable extends Error {
  override readonly name: string = "Unreachable";
}

/** `finance`, `platform` or `team:search`: the value that subscriptions filter on. Always plain ASCII. */
export function audienceKey(audience: Audience): string {
  if (audience.kind !== "team") return audience.kind;
  // The trip through UTF-8 replaces lone surrogates, on which encodeURIComponent throws.
  return `team:${encodeURIComponent(Buffer.from(audience.team).toString())}`;
}

/** `shared`, or the audience's key. */
export function roomOf({ shared, audience }: Pick<ChatMessage, "shared" | "audience">): string {
  return shared ? "shared" : audienceKey(audience);
}

/** The platform audience is reached at the address of the policy's `idle.to` team. */
export function addressOf(policy: Policy, audience: Audience): string | undefined {
  if (audience.kind === "finance") return policy.finance.email;
  return own(policy.teams, audience.kind === "team" ? audience.team : policy.idle.to)?.email;
}

/** Every audience that the policy gives an address. */
export function recipientsOf(policy: Policy): { audience: Audience; address: string }[] {
  const teams = Object.keys(policy.teams).map((team): Audience => ({ kind: "team", team }));
  const audiences: Audience[] = [{ kind: "finance" }, { kind: "platform" }, ...teams];
  return audiences.flatMap((audience) => {
    const address = addressOf(policy, audience);
    return address === undefined ? [] : [{ audience, address }];
  });
}
