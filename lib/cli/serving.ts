// The portal's host on a laptop.

import { at, mapLimited, present } from "../core/collections.js";
import type { Instant } from "../core/time.js";
import type { Person } from "../domain/policy/readers.js";
import { closeAsRequested } from "../pipeline/close/requested.js";
import type { PortalHost, PortalStore } from "../portal/host.js";
import { openMonth } from "../store/months.js";
import { locationOf } from "../store/object-store.js";
import { whoAsks } from "./closing.js";
import { stackOf } from "./deployed.js";
import { openExistingStore } from "./open-month.js";
import { policyOrDefaults } from "./policy.js";
import { sendStatements, statementSender } from "./statement-sender.js";
import { withTaskThreads } from "./threads/threads.js";

export async function servedStores(
  options: { readonly store: readonly string[]; readonly policy?: string },
  now: () => Instant,
): Promise<PortalHost["open"]> {
  const opened = await mapLimited(options.store, 1, (store) => openExistingStore({ store }));
  const stores = [...new Map(opened.map((store) => [locationOf(store), store])).values()];
  const given = options.policy === undefined ? undefined : policyOrDefaults(options.policy);
  return async () => {
    const all = await mapLimited(stores, 4, async (store): Promise<PortalStore> => {
      const flags = { store: locationOf(store), policy: options.policy };
      const policy = (await stackOf(store, flags))?.policy ?? given;
      return {
        store,
        policy,
        async close(request) {
          const sender = await statementSender(store, { ...flags, asOf: now() });
          await withTaskThreads(store, (runTasks) =>
            closeAsRequested(store, { ...request, asOf: now(), now: sender.now, policy, runTasks }),
          );
          const addressed = policy ?? (await openMonth(store, request.month)).policy;
          await sendStatements(sender, addressed, `The close of ${request.month} has run.`);
        },
      };
    });
    return { stores: [at(all, 0), ...all.slice(1)], problems: [] };
  };
}

/** Nobody has verified `--as`, so the record names whoever runs the command beside it. */
export async function servedPerson(
  options: { readonly as?: string; readonly group?: readonly string[] },
  { store }: PortalStore,
): Promise<Person> {
  const own = await whoAsks(await stackOf(store, { store: locationOf(store) }));
  const { as = null, group: groups = [] } = options;
  if (as === null && groups.length === 0) return { name: own, email: null, groups, ownsStore: true };
  return { name: `${own}, as ${present([as, ...groups]).join(", ")}`, email: as, groups };
}
