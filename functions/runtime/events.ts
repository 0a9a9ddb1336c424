import * as z from "zod";
import { month } from "../../lib/domain/policy/fields.js";
import { runRefSchema } from "../../lib/store/attempts.js";

export const monthJob = z.object({
  month,
  asOf: z.number(),
  /** Someone named the month, so its absence from the bill is an error and not a wait. */
  requested: z.boolean(),
  attempt: z.number(),
});

/** What `start` decides, and the state of the execution from then on. */
export const agenda = z.object({
  asOf: z.number(),
  months: z.array(monthJob),
  statements: z.object({ month, occasion: z.string().optional() }).nullable(),
});
export type Agenda = z.infer<typeof agenda>;

export const runEvent = z.object({ run: runRefSchema });
export const dayEvent = runEvent.extend({ day: z.iso.date() });

/** What a catcher of the state machine leaves. */
export const caught = z.object({ Error: z.string().nullish(), Cause: z.string().nullish() });

/** How each month went. One with none of these is closed, and its report has not changed. */
export const outcomes = z
  .array(z.object({ month, done: z.boolean().optional(), waiting: z.string().optional(), error: caught.optional() }))
  .default([]);

/** A function's error arrives as JSON text, and the service's own as a sentence. */
export function causeOf({ Error: name, Cause: cause }: z.infer<typeof caught>): string {
  try {
    return z.object({ errorMessage: z.string() }).parse(JSON.parse(cause ?? "")).errorMessage;
  } catch {
    return [name, cause].filter(Boolean).join(": ");
  }
}
