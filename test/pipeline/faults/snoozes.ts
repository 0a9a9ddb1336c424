// People snooze and unsnooze three alerts, hour after hour, while watches that would remind of each every hour overlap.

import { expect } from "vitest";
import { DAY, formatTime } from "../../../lib/core/time.js";
import { publicId } from "../../../lib/domain/alerts/alert.js";
import { snoozeAlert, watchedStore } from "../../../lib/pipeline/watch/status.js";
import { SNOOZES_KEY } from "../../../lib/store/layout.js";
import { readSnoozes } from "../../../lib/store/snoozes.js";
import { Fleet, hours } from "../../support/fleet.js";
import { statedBill } from "../../support/stated-bill.js";
import { ADDRESSED } from "../../support/two-nodes.js";
import { expectNoneRepeatedOrWaiting } from "./mail.js";
import { Chance, storm } from "./storm.js";
import { inputsOf, World } from "./world.js";

const ROUNDS = 5;
const DURING = hours(ROUNDS + 3);
const IDLE = { hours: DURING, util: 0, dcgm: { fb_used_mib: 0, fb_free_mib: 80_000 } };

/** Two of the alerts share search's digest. */
const FLEET = new Fleet({ ...ADDRESSED, alerts: { remind: { after: "1h", every: "1h" } } })
  .node("n", { cost: 40, hours: DURING })
  .pod("search", "n", { ...IDLE, cards: 3, pod: "one" })
  .pod("search", "n", { ...IDLE, cards: 3, pod: "two" })
  .pod("ads", "n", { ...IDLE, cards: 2 });
const INPUTS = inputsOf(FLEET, statedBill(FLEET));

export const SNOOZE_CASES = [
  "two people changed one snooze at once",
  "a change that failed stands",
  "a snoozed alert was left out of a digest",
  "an alert was told again after its snooze",
];

/** One try at changing a snooze. It is known by its reason, and an unsnooze has none. */
interface Change {
  readonly id: string;
  readonly reason: string | undefined;
  /** The changes that had been acknowledged when it began. */
  readonly follows: readonly Change[];
  isAcknowledged: boolean;
}

async function reasonsIn(store) {
  return new Map((await readSnoozes(store)).map(({ id, reason }) => [id, reason]));
}

function person(world: World, changes: Change[], id: string, isSnooze: boolean) {
  const now = world.watchedAt;
  const attempt = async ({ store }) => {
    const reason = isSnooze ? `reason ${now} ${changes.length}` : undefined;
    const change = { id, reason, follows: changes.filter((each) => each.isAcknowledged), isAcknowledged: false };
    changes.push(change);
    await snoozeAlert(store, { id, until: isSnooze ? now + DAY : now, reason: reason ?? "" }, now);
    change.isAcknowledged = true;
  };
  return world.submit(attempt);
}

/** Any change may be the last, unless an acknowledged one began after it was done. */
function mayStand(changes: readonly Change[], id: string) {
  const own = changes.filter((each) => each.id === id);
  return own.filter((each) => !own.some((later) => later.isAcknowledged && later.follows.includes(each)));
}

/** Returns which of `SNOOZE_CASES` came up. */
export async function expectSnoozesToHold(seed: number) {
  const chance = new Chance(seed);
  const reached = new Set<string>();
  const world = new World(INPUTS);
  world.watchedAt = FLEET.instant(2);
  await world.hourly();
  const ids = (await watchedStore(world.store)).alerts.map(({ alert }) => publicId(alert));
  expect(ids).toHaveLength(3);

  const rounds = [];
  for (let round = 1; round <= ROUNDS; round++) {
    Object.assign(world, { watchedAt: FLEET.instant(2 + round), elapsed: 0 });
    const before = await reasonsIn(world.store);
    const changes: Change[] = ids.map((id) => ({ id, reason: before.get(id), follows: [], isAcknowledged: true }));
    const versions = [world.store.copy()];
    world.onWrite = (key) => key === SNOOZES_KEY && versions.push(world.store.copy());
    const someone = () => world.meanwhile(person(world, changes, chance.pick(ids), chance.of(0.6)));
    await storm(chance, [world], {
      actors: () => [world.hourly(), world.hourly()],
      events: Array(4).fill(someone),
      spacing: chance.pick([3, 30]),
      rates: [0.01, 0.04, 0.1],
      isWeak: chance.of(0.3) ? (_, key) => key === SNOOZES_KEY : undefined,
    });
    await world.calm();
    // Otherwise what is left over meets the next hour's faults.
    const isMadeUp = round === ROUNDS || chance.of(0.5);
    if (isMadeUp) await world.hourly();

    const after = await reasonsIn(world.store);
    for (const id of ids) {
      const candidates = mayStand(changes, id);
      const standing = candidates.filter(({ reason }) => reason === after.get(id));
      expect(standing, `the snooze that stands in round ${round}`).not.toEqual([]);
      if (candidates.filter((each) => each.isAcknowledged).length > 1) reached.add(SNOOZE_CASES[0]);
      if (standing.every((each) => !each.isAcknowledged)) reached.add(SNOOZE_CASES[1]);
    }
    const held = await Promise.all(versions.map(reasonsIn));
    rounds.push({
      hour: formatTime(world.watchedAt).slice(0, 13),
      silent: ids.filter((id) => held.every((reasons) => reasons.has(id))),
      due: ids.filter((id) => isMadeUp && !after.has(id)),
    });
  }

  for (const [index, { hour, silent, due }] of rounds.entries()) {
    const digests = new Map(world.sent.filter(({ id }) => id.includes(hour)).map(({ id, message }) => [id, message]));
    const times = (id) => [...digests.values()].filter(({ body }) => body.includes(id)).length;
    for (const id of ids) {
      const allowed = silent.includes(id) ? [0] : due.includes(id) ? [1] : [0, 1];
      expect(allowed, `the mail of ${hour}`).toContain(times(id));
    }
    if (silent.length > 0 && digests.size > 0) reached.add(SNOOZE_CASES[2]);
    if (due.some((id) => rounds[index - 1]?.silent.includes(id))) reached.add(SNOOZE_CASES[3]);
  }
  expectNoneRepeatedOrWaiting(world);
  return reached;
}
