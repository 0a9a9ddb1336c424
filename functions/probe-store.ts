import { examineAsRole } from "../lib/checks/check.js";
import { probeWrites } from "../lib/checks/probes/store.js";
import { handlerOf, selfTestEvent } from "./runtime/handler.js";

export const handler = handlerOf(selfTestEvent, async (_, { store }) => ({
  checks: await examineAsRole("store", () => probeWrites(store)),
}));
