import { allocateDay } from "../lib/pipeline/reconcile/days.js";
import { dayEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";
import { stores } from "./runtime/stores.js";

export const handler = handlerOf(dayEvent, async ({ run, day }) => {
  await allocateDay(stores, run, day);
});
