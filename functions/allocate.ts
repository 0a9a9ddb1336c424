import { allocateDay } from "../lib/pipeline/reconcile/days.js";
import { dayEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";

export const handler = handlerOf(dayEvent, async ({ run, day }, host) => {
  await allocateDay(host, run, day);
});
