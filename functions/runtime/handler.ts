import { Logger } from "@aws-lambda-powertools/logger";
import * as z from "zod";
import { InputError, invariant, messageOf } from "../../lib/core/errors.js";

/** The part of Lambda's context that is used. */
export interface Invocation {
  readonly awsRequestId: string;
  getRemainingTimeInMillis(): number;
}

/** One JSON object a line. */
export const log = new Logger({ serviceName: "gpuledger", persistentKeys: { stage: process.env.GPULEDGER_FUNCTION } });

/** The state machine retries these by design. */
const EXPECTED = ["QueryStillRunning", "ReportBeingWritten", "StillSending", "Superseded"];

export function setting(name: string): string {
  const value = process.env[name];
  invariant(value, `the stack did not set ${name}`);
  return value;
}

/** Checks the event, logs the outcome, and names errors as the state machine expects them. */
export function handlerOf<S extends z.ZodType, R>(
  schema: S,
  handle: (event: z.output<S>, invocation: Invocation) => Promise<R>,
): (event: unknown, invocation: Invocation) => Promise<R> {
  return async (event, invocation) => {
    log.resetKeys();
    log.appendKeys({ requestId: invocation.awsRequestId });
    const started = performance.now();
    try {
      const parsed = schema.safeParse(event);
      if (!parsed.success) throw new InputError("the event", z.prettifyError(parsed.error), "See docs/deploy.md.");
      const result = await handle(parsed.data, invocation);
      log.info("Done", { event, milliseconds: Math.round(performance.now() - started) });
      return result;
    } catch (error) {
      const expected = error instanceof Error && EXPECTED.includes(error.name);
      log[expected ? "warn" : "error"](messageOf(error), { event, error });
      // Step Functions matches an error by its exact name, and knows nothing of subclasses.
      throw error instanceof InputError ? new InputError(error.place, error.problem, error.mend) : error;
    }
  };
}
