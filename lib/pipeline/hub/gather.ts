import { mapLimited } from "../../core/collections.js";
import { messageOf } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { getFile, unlessUnreadable } from "../../store/files.js";
import { MEMBERS_KEY, memberPrefix, summaryKey } from "../../store/layout.js";
import { locationOf, type ObjectStore } from "../../store/object-store.js";
import {
  hasSummaryOf,
  MEMBERS,
  type Member,
  MONTH_SUMMARY,
  membersOf,
  putSummary,
  summarizedMonths,
} from "../../store/summaries.js";

export interface MemberPort {
  readonly name: string;
  /** Its store, of which only the summaries can be read. */
  open(): Promise<ObjectStore>;
}

/**
 * Copies the other deployments' summaries into the hub's store, where they have changed. One that cannot be read holds
 * up no other: it is recorded, and returned as a sentence.
 */
export async function gather(hub: ObjectStore, ports: readonly MemberPort[]): Promise<string[]> {
  const known = (await membersOf(hub).catch(unlessUnreadable)) ?? [];
  const members = await mapLimited(ports, 4, async ({ name, open }): Promise<Member> => {
    try {
      const store = await open();
      // The member may replace a summary while it is copied.
      await copySummaries(store, hub, name).catch(() => copySummaries(store, hub, name));
      return { name, store: locationOf(store) };
    } catch (error) {
      return {
        name,
        store: known.find((each) => each.name === name)?.store ?? null,
        problem: printable(messageOf(error)),
      };
    }
  });
  const retired = known.flatMap(({ name, store }) =>
    store === null || ports.some((port) => port.name === name) ? [] : { name, store, isRetired: true },
  );
  if (ports.length + known.length > 0)
    await hub.put(MEMBERS_KEY, MEMBERS.encode({ members: [...members, ...retired] }));
  return members.flatMap(({ name, problem }) => (problem ? `The summaries of ${name} cannot be read: ${problem}` : []));
}

async function copySummaries(member: ObjectStore, hub: ObjectStore, name: string): Promise<void> {
  for (const month of await summarizedMonths(member)) {
    const summary = (await MONTH_SUMMARY.find(member, summaryKey(month)))?.value;
    if (!summary || (await hasSummaryOf(hub, month, summary.run, memberPrefix(name)))) continue;
    await putSummary(hub, summary, (file) => getFile(member, file), memberPrefix(name));
  }
}
