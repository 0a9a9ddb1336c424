import * as z from "zod";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { InputError } from "../lib/core/errors.js";
import { parseSettings } from "../lib/core/input/settings.js";
import { addMonths, DAY, formatTime, monthOf } from "../lib/core/time.js";
import { month, time } from "../lib/domain/policy/fields.js";
import { isCatchUpDay, monthsToCheck } from "../lib/pipeline/reconcile/schedule.js";
import type { Agenda } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";

const PLACE = "the execution's input";

const inputSchema = z.strictObject({
  month: month.optional(),
  statements: z.boolean().optional(),
  asOf: time.optional(),
  /** Set by `gpuledger selftest`. */
  selftest: z.literal(true).optional(),
  /** The console offers this key in every new execution. */
  Comment: z.string().optional(),
});

export const handler = handlerOf(
  z.object({ input: z.unknown(), startedAt: time }),
  async (event, host): Promise<Agenda> => {
    const input = parseSettings(JSON.stringify(event.input), PLACE, inputSchema, "docs/operations.md").value;
    const asOf = input.asOf ?? event.startedAt;
    const jobs = (months: string[], requested: boolean): Agenda["months"] =>
      months.map((month) => ({ month, asOf, requested, attempt: 1 }));

    if (input.month !== undefined) {
      if (input.month > monthOf(asOf))
        throw new InputError(PLACE, `${input.month} has not begun.`, "Name an earlier month.");
      const statements = input.statements ? { month: input.month, occasion: formatTime(event.startedAt) } : null;
      return { asOf, months: jobs([input.month], true), statements };
    }
    const deployment = await host.deployment();
    const keptSince = asOf - deployment.keepExportsDays * DAY;
    const due = input.statements ?? isCatchUpDay(asOf, deployment.statementDay);
    return {
      asOf,
      months: jobs(await monthsToCheck(host, deployedPolicy(deployment), asOf, keptSince), false),
      statements: due ? { month: addMonths(monthOf(asOf), -1) } : null,
    };
  },
);
