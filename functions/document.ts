import * as z from "zod";
import { documentTask, runDocumentTask } from "../lib/pipeline/publish/document-tasks.js";
import { handlerOf } from "./runtime/handler.js";

export const handler = handlerOf(z.object({ task: documentTask }), async ({ task }, { store }) => {
  await runDocumentTask(store, task);
});
