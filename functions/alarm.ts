import { SNSClient } from "@aws-sdk/client-sns";
import * as z from "zod";
import { publishText } from "../lib/adapters/aws/sns-notifier.js";
import { messageOf } from "../lib/core/errors.js";
import { formatMinute } from "../lib/core/time.js";
import { readLastRun } from "../lib/store/host.js";
import { handlerOf, setting } from "./runtime/handler.js";
import { store } from "./runtime/stores.js";

const sns = new SNSClient({ maxAttempts: 5 });

const event = z.object({
  time: z.string(),
  alarmData: z.object({ alarmName: z.string(), configuration: z.object({ description: z.string() }) }),
});

export const handler = handlerOf(event, async ({ time, alarmData: { alarmName, configuration } }) => {
  const [headline = alarmName, ...mend] = configuration.description.split("\n");
  const paragraphs = [
    `${headline}.`,
    ...(await latestFailures()),
    mend.join("\n"),
    `Check the deployment with: gpuledger doctor --store ${setting("GPULEDGER_STORE")}`,
    `CloudWatch alarm: ${alarmName}`,
  ];
  await sns.send(
    publishText(setting("GPULEDGER_ALERTS_TOPIC"), {
      id: `alarm/${alarmName}/${time}`,
      channel: "text",
      audience: { kind: "platform" },
      subject: headline,
      body: paragraphs.join("\n\n"),
      attributes: { kind: "alarm" },
    }),
  );
});

async function latestFailures(): Promise<string[]> {
  try {
    const run = await readLastRun(store);
    if (!run?.failures.length) return [];
    return [`The reconcile that ended at ${formatMinute(run.at)} failed (${run.execution}):`, ...run.failures];
  } catch (error) {
    return [`The record of the latest run cannot be read: ${messageOf(error)}`];
  }
}
