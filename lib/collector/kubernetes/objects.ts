import * as z from "zod";
import { parseTime } from "../../core/time.js";
import { parseQuantity } from "../../domain/usage/quantity.js";
import type { MarkPicker, Origin } from "../jobs.js";

export const optionalTime = z
  .string()
  .nullish()
  .transform((text) => (text ? parseTime(text) : undefined));

export const quantity = z.union([z.string(), z.number()]).transform((each) => parseQuantity(String(each)) ?? 0);

export const quantities = z.record(z.string(), quantity).default({});

export function listOrEmpty<T>(item: z.ZodType<T>) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const textMap = z.record(z.string(), z.string()).default({});

export const metadata = z.object({
  name: z.string(),
  namespace: z.string().default(""),
  uid: z.string().optional(),
  creationTimestamp: optionalTime,
  deletionTimestamp: optionalTime,
  labels: textMap,
  annotations: textMap,
  ownerReferences: listOrEmpty(z.object({ kind: z.string(), name: z.string(), controller: z.boolean().optional() })),
});

export const conditions = listOrEmpty(
  z.object({ type: z.string(), status: z.string(), reason: z.string().optional(), lastTransitionTime: optionalTime }),
);

export const anyObject = z.object({ metadata });

export function originOf(
  { ownerReferences, labels, annotations }: z.output<typeof metadata>,
  marksIn: MarkPicker,
): Origin {
  const owner = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  return { owner: owner && { kind: owner.kind, name: owner.name }, marks: marksIn(labels, annotations) };
}
