import * as z from "zod";
import { clock } from "../lib/adapters/clock.js";
import { LAST_RUN, type LastRun } from "../lib/store/host.js";
import { LAST_RUN_KEY } from "../lib/store/layout.js";
import { caught, causeOf, outcomes } from "./runtime/events.js";
import { handlerOf, unalarmed } from "./runtime/handler.js";

class RunFailed extends Error {
  override readonly name: string = "RunFailed";
}

const event = z.object({
  execution: z.string(),
  state: z.object({ outcomes, error: caught.optional() }),
});

export const handler = unalarmed(
  handlerOf(event, async ({ execution, state: { outcomes, error } }, { store }): Promise<LastRun> => {
    const failures = outcomes.flatMap((each) => (each.error ? [`${each.month}: ${causeOf(each.error)}`] : []));
    const run: LastRun = {
      format: 1,
      at: clock(),
      execution,
      reconciled: outcomes.flatMap(({ month, done }) => (done ? [month] : [])),
      waiting: outcomes.flatMap(({ month, waiting }) => (waiting ? [`${month}: ${waiting}`] : [])),
      failures: error ? [...failures, causeOf(error)] : failures,
    };
    await store.put(LAST_RUN_KEY, LAST_RUN.encode(run));
    if (run.failures.length > 0) throw new RunFailed(run.failures.join("\n\n"));
    return run;
  }),
);
