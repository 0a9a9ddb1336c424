import { commit } from "../lib/pipeline/reconcile/commit.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";
import { store } from "./runtime/stores.js";

export const handler = handlerOf(runEvent, async ({ run }) => {
  await commit(store, run);
});
