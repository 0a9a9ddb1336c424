import { expect } from "vitest";
import { groupBy } from "../../../lib/core/collections.js";
import type { World } from "./world.js";

/** Each once, in order. */
export function idsSent({ sent }: World, part: string) {
  return [...new Set(sent.map(({ id }) => id))].filter((id) => id.includes(part)).sort();
}

/** A message may go again only if its sender failed between sending and recording it. */
export function expectNoneRepeatedOrWaiting({ sent, store }: World) {
  const byId = groupBy(sent, ({ id }) => id);
  const unexcused = [...byId.values()].flatMap((sends) => sends.slice(0, -1).filter(({ interrupted }) => !interrupted));
  expect(unexcused.map(({ id }) => id)).toEqual([]);
  expect([...store.objects.keys()].filter((key) => key.includes("/waiting/"))).toEqual([]);
}
