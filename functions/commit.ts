import { commit } from "../lib/pipeline/reconcile/commit.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";

export const handler = handlerOf(runEvent, async ({ run }, { store }) => {
  await commit(store, run);
});
