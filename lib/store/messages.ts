// A message, and how it is stored while it waits and once it has been sent.

import * as z from "zod";
import { Format } from "./files.js";
import { timeText } from "./schemas/fields.js";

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
  /** The id of later news. Once that has been sent, this one is dropped. */
  replacedBy: z.string().optional(),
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

export const WAITING = new Format(
  z.object({ message: messageSchema, claim: z.object({ by: z.string(), at: z.number() }).optional() }),
  { format: 1, mend: "Restore it, or delete it to drop its message." },
);

export const SENT = new Format(z.object({ id: z.string(), at: timeText }), { format: 1 });
