import * as z from "zod";
import { messageOf } from "../../lib/core/errors.js";
import { shortened } from "../../lib/core/words.js";
import { each, text } from "../../lib/store/schemas/fields.js";
import { type Handler, handlerOf } from "./handler.js";
import type { Host } from "./host.js";

/** CloudFormation takes an answer of 4 KB. */
const MAX_REASON_CHARS = 800;

const request = z.object({
  RequestType: z.enum(["Create", "Update", "Delete"]),
  ...each(text, "ResponseURL", "StackId", "RequestId", "LogicalResourceId"),
  ResourceProperties: z.unknown(),
});

/** Provides a resource that has nothing to delete. `apply` gives its attributes, and what it throws fails the deploy. */
export function providerOf<T>(
  schema: z.ZodType<T>,
  apply: (properties: T, host: Host) => Promise<object>,
): Handler<void> {
  return handlerOf(request, async ({ RequestType, ResponseURL, ResourceProperties, ...ids }, host) => {
    let outcome: object;
    try {
      outcome = {
        Status: "SUCCESS",
        Data: RequestType === "Delete" ? {} : await apply(schema.parse(ResourceProperties), host),
      };
    } catch (error) {
      outcome = { Status: "FAILED", Reason: shortened(messageOf(error), MAX_REASON_CHARS) };
    }
    // Bytes, since the URL is signed for no content type and text would be given one.
    const body = Buffer.from(JSON.stringify({ ...ids, PhysicalResourceId: ids.LogicalResourceId, ...outcome }));
    const reply = await fetch(ResponseURL, { method: "PUT", body });
    // Lambda then runs the request again.
    if (!reply.ok) throw new Error(`CloudFormation did not take the answer: ${reply.status}`);
  });
}
