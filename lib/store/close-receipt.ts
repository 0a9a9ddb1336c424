import * as z from "zod";
import { Refusal } from "../core/errors.js";
import type { Month } from "../core/time.js";
import type { ObjectStore } from "../pipeline/ports.js";

const receiptSchema = z.object({
  format: z.literal(1),
  month: z.string(),
  documents: z.array(z.object({ key: z.string(), sha256: z.string() })),
});

/** Written last, so it shows that a close has stored its documents and queued its mail. */
export type CloseReceipt = z.infer<typeof receiptSchema>;

export const RECEIPTS_PREFIX = "closes/";

export function receiptKey(month: Month): string {
  return `${RECEIPTS_PREFIX}${month}.json`;
}

export async function readReceipt(store: ObjectStore, month: Month): Promise<CloseReceipt | undefined> {
  const object = await store.get(receiptKey(month));
  if (!object) return undefined;
  try {
    return receiptSchema.parse(JSON.parse(new TextDecoder().decode(object.body)));
  } catch {
    const mend = "Upgrade gpuledger, or delete the file and close the month again.";
    throw new Refusal(`${store.locate(receiptKey(month))} is damaged, or from a later version. ${mend}`);
  }
}
