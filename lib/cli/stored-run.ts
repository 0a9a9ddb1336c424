import { openStore } from "../adapters/open-store.js";
import { InputError } from "../core/errors.js";
import type { Month } from "../core/time.js";
import type { ObjectStore } from "../pipeline/ports.js";
import { type CurrentRun, currentRun, reconciledMonths } from "../store/runs.js";
import { requireFolder } from "./locations.js";

/** The month that `--store` and `--month` name. */
export async function storedRun(options: {
  store: string;
  month: Month;
}): Promise<CurrentRun & { store: ObjectStore }> {
  await requireFolder(options.store, "--store");
  const store = await openStore(options.store);
  const current = await currentRun(store, options.month);
  if (current) return { ...current, store };
  const months = await reconciledMonths(store);
  throw new InputError(
    options.store,
    `${options.month} has not been reconciled; the store holds ${months.join(", ") || "no month"}.`,
    `Run \`gpuledger reconcile --month ${options.month}\` first.`,
  );
}
