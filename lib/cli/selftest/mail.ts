// Sends each address a marked message on each topic, by the functions that send the real ones.

import * as z from "zod";
import { deployedPolicy } from "../../adapters/aws/deployment.js";
import { type Check, ok, problem, warning } from "../../checks/check.js";
import { MARKED } from "../../checks/sample.js";
import { listed } from "../../core/words.js";
import { enqueue, wasSent } from "../../pipeline/mail/deliver.js";
import { type Mailbox, mailboxesOf, recipientKey } from "../../pipeline/mail/notifier.js";
import { type TextMessage, TOPICS, type Topic } from "../../store/messages.js";
import { invoke, type Session } from "./session.js";
import { runWatch } from "./watch.js";

export async function checkMail(session: Session): Promise<Check[]> {
  const { scratch, deployment, asOf } = session;
  const mailboxes = mailboxesOf(deployedPolicy(deployment));
  if (mailboxes.length === 0) return [warning("mail", "The policy has no address.", "Add some, and deploy again.")];
  for (const topic of TOPICS)
    await enqueue(
      scratch,
      topic,
      mailboxes.map((each) => marked(session, topic, each)),
    );
  const published = z.object({ warnings: z.array(z.string()) });
  const { warnings } = await invoke(session, "publish", { asOf, statements: null }, published);
  await runWatch(session);

  const unsent: string[] = [];
  for (const mailbox of mailboxes) {
    for (const topic of TOPICS) {
      if (!(await wasSent(scratch, topic, marked(session, topic, mailbox).id)))
        unsent.push(`${mailbox.address} (${topic})`);
    }
  }
  const inSes =
    "Verify the sender in SES in this region. In SES's sandbox, verify each recipient too, or leave the sandbox.";
  const faults = warnings.map((text) => problem("mail", text, inSes));
  if (unsent.length > 0) {
    const mend = "Have each confirm its subscription, as the point `subscriptions` says.";
    faults.push(problem("mail", `Nothing was sent to ${listed(unsent)}.`, mend));
  }
  const route = deployment.sender
    ? "SES took a message as a statement, and SNS one"
    : "SNS took a message as a statement, and one";
  const sent = `For every address, ${mailboxes.length} in all, ${route} as an alert. Look for "${subjectOf(session)}".`;
  return faults.length > 0 ? faults : [ok("mail", sent)];
}

function subjectOf({ token }: Session): string {
  return `gpuledger self-test ${token}`;
}

function marked(session: Session, topic: Topic, { address, audiences: [audience] }: Mailbox): TextMessage {
  const body =
    `Someone is testing gpuledger, which reports the cost of GPUs. This shows that its ${topic} will reach you.\n` +
    "It holds no figures, and there is nothing to do.\n";
  return {
    id: `${MARKED}/${session.token}/${recipientKey(address)}`,
    channel: "text",
    audience,
    subject: `${subjectOf(session)}: ${topic} reach you`,
    body,
    attributes: { kind: MARKED },
    mail: topic === "statements" ? { attachments: [] } : undefined,
  };
}
