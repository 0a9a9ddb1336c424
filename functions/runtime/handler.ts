import { Logger } from "@aws-lambda-powertools/logger";
import * as z from "zod";
import { tuneHeap } from "../../lib/adapters/heap.js";
import { InputError, messageOf } from "../../lib/core/errors.js";
import { type Host, hostFor } from "./host.js";

// A function has time to spare, and a hard limit on memory.
tuneHeap(25);

/** The part of Lambda's context that is used. */
export interface Invocation {
  readonly awsRequestId: string;
  getRemainingTimeInMillis(): number;
}

/** One JSON object a line. */
export const log = new Logger({ serviceName: "gpuledger", persistentKeys: { stage: process.env.GPULEDGER_FUNCTION } });

/** The state machine retries these by design. */
const EXPECTED = ["QueryStillRunning", "ReportBeingWritten", "StillSending", "Superseded"];

/** Marks an event of a self-test. `input` is that of the execution. */
export const selfTestEvent = z.object({ input: z.object({ selftest: z.literal(true) }) });

export type Handler<R> = (event: unknown, invocation: Invocation) => Promise<R>;

/** Checks the event, logs the outcome, and names errors as the state machine expects them. */
export function handlerOf<S extends z.ZodType, R>(
  schema: S,
  handle: (event: z.output<S>, host: Host) => Promise<R>,
): Handler<R> {
  return async (event, invocation) => {
    const isSelfTest = selfTestEvent.safeParse(event).success;
    log.resetKeys();
    log.appendKeys({ requestId: invocation.awsRequestId, ...(isSelfTest && { selftest: true }) });
    const started = performance.now();
    try {
      const parsed = schema.safeParse(event);
      if (!parsed.success) throw new InputError("the event", z.prettifyError(parsed.error), "See docs/deploy.md.");
      const host = hostFor(isSelfTest, () => invocation.getRemainingTimeInMillis());
      const result = await handle(parsed.data, host);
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

/** For a function whose failures an alarm counts. A self-test's are returned, in the shape that Lambda gives an error. */
export function unalarmed<R>(handler: Handler<R>): Handler<R | { errorMessage: string }> {
  return (event, invocation) =>
    handler(event, invocation).catch((error: unknown) => {
      if (!selfTestEvent.safeParse(event).success) throw error;
      return { errorMessage: messageOf(error) };
    });
}
