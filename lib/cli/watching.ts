import { clock } from "../adapters/clock.js";
import type { CommonOptions } from "../adapters/command-line.js";
import { Outbox } from "../adapters/local/outbox.js";
import { InputError } from "../core/errors.js";
import { type Watched, watch } from "../pipeline/watch/watch.js";
import { stackOf } from "./deployed.js";
import { type BillFlags, type Locations, openDayPorts, requireInputs, withBills } from "./locations.js";
import { policyOrDefaults } from "./policy.js";

export interface WatchOptions extends CommonOptions, Pick<Locations, "store" | "exports">, BillFlags {
  readonly policy?: string;
}

export type LocalWatch = Watched & { readonly isDeployed: boolean };

/**
 * Wires the local adapters to the watch and runs it. Its messages go into the store's `outbox/`, unless a stack
 * manages the store: the two share one state, so what this run reports must reach the stack's subscribers.
 */
export async function watchLocally(options: WatchOptions): Promise<LocalWatch> {
  const { asOf } = options;
  const policy = policyOrDefaults(options.policy);
  await requireInputs(options, "Leave it out to take rates from the store's ledger.");
  const ports = await openDayPorts(options);
  const stack = await stackOf(ports.store, options);
  if (stack && asOf > clock()) {
    throw new InputError("--as-of", "the stack's own watch would stand still until then.", "Leave the flag out.");
  }
  return withBills(options, async (bills) => {
    if (!stack) {
      const notifier = new Outbox(ports.store, policy, asOf);
      return { ...(await watch({ ...ports, bills, notifier }, { asOf, policy })), isDeployed: false };
    }
    const { watchDeployment } = await import("../adapters/aws/deployed-watch.js");
    return { ...(await watchDeployment({ ...ports, bills }, stack.deployment, { asOf })), isDeployed: true };
  });
}
