// The provider of the custom resource that makes the export, in a region where CloudFormation cannot.

import { setTimeout as sleep } from "node:timers/promises";
import { BCMDataExportsClient } from "@aws-sdk/client-bcm-data-exports";
import * as z from "zod";
import { ensureExport } from "../lib/adapters/aws/data-exports.js";
import { isDenied } from "../lib/adapters/aws/denied.js";
import { BILLING_REGION } from "../lib/adapters/aws/regions.js";
import { messageOf } from "../lib/core/errors.js";
import { shortened } from "../lib/core/words.js";
import { exportDefinition } from "../lib/store/schemas/export-definition.js";
import { each, text } from "../lib/store/schemas/fields.js";
import { handlerOf } from "./runtime/handler.js";
import type { Host } from "./runtime/host.js";

/** Of the function's five minutes, the first may go on waiting for its new policy to take effect. */
const RESERVE_MILLISECONDS = 4 * 60_000;
const PAUSE_MILLISECONDS = 2000;
/** CloudFormation takes an answer of 4 KB. */
const MAX_REASON_CHARS = 800;

const event = z.object({
  RequestType: z.enum(["Create", "Update", "Delete"]),
  ...each(text, "ResponseURL", "StackId", "RequestId", "LogicalResourceId"),
  ResourceProperties: z.object({ Export: z.unknown() }),
});

export const handler = handlerOf(event, async ({ RequestType, ResponseURL, ResourceProperties, ...ids }, host) => {
  // Another resource deletes the export, so that rolling this one back can neither fail nor lose one that it adopted.
  const making = RequestType === "Delete" ? Promise.resolve(undefined) : make(ResourceProperties.Export, host);
  const outcome = await making.then(
    (ExportArn) => ({ Status: "SUCCESS", Data: { ExportArn } }),
    (error: unknown) => ({ Status: "FAILED", Reason: shortened(messageOf(error), MAX_REASON_CHARS) }),
  );
  // Bytes, since the URL is signed for no content type and text would be given one.
  const body = Buffer.from(JSON.stringify({ ...ids, PhysicalResourceId: "export", ...outcome }));
  const reply = await fetch(ResponseURL, { method: "PUT", body });
  // Lambda then runs the request again.
  if (!reply.ok) throw new Error(`CloudFormation did not take the answer: ${reply.status}`);
});

async function make(definition: unknown, host: Host): Promise<string | undefined> {
  const client = new BCMDataExportsClient({ region: BILLING_REGION, maxAttempts: 5 });
  for (;;) {
    try {
      return await ensureExport(client, exportDefinition.parse(definition));
    } catch (error) {
      if (!isDenied(error) || host.remainingMilliseconds() < RESERVE_MILLISECONDS) throw error;
      await sleep(PAUSE_MILLISECONDS);
    }
  }
}
