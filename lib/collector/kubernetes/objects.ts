import * as z from "zod";
import { parseTime } from "../../core/time.js";
import { parseQuantity } from "../../domain/usage/quantity.js";
import type { Owner } from "../workload.js";

export const time = z
  .string()
  .nullish()
  .transform((text) => (text ? parseTime(text) : undefined));

export const quantity = z.union([z.string(), z.number()]).transform((each) => parseQuantity(String(each)) ?? 0);

export const quantities = z.record(z.string(), quantity).default({});

export function listOf<T>(item: z.ZodType<T>) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const text = z.record(z.string(), z.string()).default({});

export const metadata = z.object({
  name: z.string(),
  namespace: z.string().default(""),
  uid: z.string().optional(),
  labels: text,
  annotations: text,
  ownerReferences: listOf(z.object({ kind: z.string(), name: z.string(), controller: z.boolean().optional() })),
});

export const anyObject = z.object({ metadata });

export function ownerOf({ ownerReferences }: z.output<typeof metadata>): Owner | undefined {
  const owner = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  return owner && { kind: owner.kind, name: owner.name };
}
