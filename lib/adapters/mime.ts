import { createTransport } from "nodemailer";
import { invariant } from "../core/errors.js";
import { printable } from "../core/input/text.js";
import type { Instant } from "../core/time.js";
import { audienceKey } from "../pipeline/mail/notifier.js";
import { gzipAttachment } from "../pipeline/publish/csv-parts.js";
import { fileNameOf } from "../store/layout.js";
import type { TextMessage, Topic } from "../store/messages.js";
import type { ObjectStore } from "../store/object-store.js";

const composer = createTransport({ streamTransport: true, buffer: true, newline: "windows" });

export interface Envelope {
  readonly from: string;
  readonly to: string[];
  readonly topic: Topic;
  readonly date: Instant;
}

/** A message as mail, with its HTML and attachments if it has any: the same bytes for SES and for the outbox. */
export async function composeMail(store: ObjectStore, message: TextMessage, envelope: Envelope): Promise<Buffer> {
  const composed = await composer.sendMail({
    from: { name: "gpuledger", address: envelope.from },
    to: envelope.to,
    subject: printable(message.subject),
    date: new Date(envelope.date * 1000),
    messageId: `<${fileNameOf(message.id)}@gpuledger>`,
    headers: { "X-Gpuledger-Topic": envelope.topic, "X-Gpuledger-Audience": audienceKey(message.audience) },
    text: message.body,
    html: message.mail?.html,
    textEncoding: "quoted-printable",
    attachments: await attachmentsOf(store, message),
  });
  invariant(Buffer.isBuffer(composed.message), "the mail was composed as a stream");
  return composed.message;
}

async function attachmentsOf(store: ObjectStore, { mail }: TextMessage) {
  const attachments = [];
  for (const { key, name } of mail?.attachments ?? []) {
    // While a provisional statement waits, a later reconcile can remove its documents. The text stands by itself.
    const body = (await store.get(key))?.body;
    if (!body) continue;
    const content = Buffer.from(name.endsWith(".gz") && !key.endsWith(".gz") ? await gzipAttachment(body) : body);
    attachments.push({ filename: name, content, contentTransferEncoding: "base64" as const });
  }
  return attachments;
}
