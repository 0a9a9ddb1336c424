import type * as z from "zod";
import type { ObjectStore } from "../pipeline/ports.js";

/** A JSON object that the host wrote earlier. */
export async function readRecord<S extends z.ZodType>(
  store: ObjectStore,
  key: string,
  schema: S,
): Promise<{ value: z.output<S>; etag: string } | undefined> {
  const object = await store.get(key);
  if (!object) return undefined;
  try {
    return { value: schema.parse(JSON.parse(Buffer.from(object.body).toString())), etag: object.etag };
  } catch (cause) {
    const mend = "Upgrade gpuledger, or restore the object's previous version.";
    throw new Error(`${store.locate(key)} is damaged, or from a later version. ${mend}`, { cause });
  }
}
