import { expect, test } from "vitest";
import { AlertedFleet } from "../../support/alerting.js";
import { hours, P5 } from "../../support/fleet.js";
import { clusterHours } from "../../support/rules.js";

/** The month begins on a Thursday. */
const isWeekend = (hour) => [2, 3].includes(Math.floor(hour / 24) % 7);

/** Four nodes on demand at $2 a GPU-hour, of which `busyNodes` are full in an hour. */
function fleetOf(days, busyNodes) {
  const instanceTypes = { [P5]: { gpus: 8, model: "H100", listPrice: 16 } };
  const fleet = new AlertedFleet({ rateCards: [], instanceTypes });
  for (const node of hours(4)) {
    const during = hours(days * 24);
    fleet.list(`n${node}`, { hours: during });
    fleet.pod("search", `n${node}`, { cards: 8, hours: during.filter((hour) => node < busyNodes(hour)) });
  }
  return fleet;
}

/** What was worth a mail, in a watch every three hours. */
async function news(fleet, days) {
  const [told, exports] = [[], clusterHours(fleet)];
  for (let hour = 3; hour <= days * 24; hour += 3) {
    const { changes } = await fleet.watch(hour, { exports });
    for (const { alert, isNews, state } of changes)
      if (isNews && alert.kind === "idle-capacity") told.push({ ...alert, hour, state });
  }
  return told;
}

const story = (told) =>
  told.map(({ hour, state, title }) => [hour, state, /lull every \w+/.exec(title)?.[0] ?? "idle"]);

test("a lull that comes every weekend is told once when it first repeats, priced by its hours", async () => {
  const told = await news(
    fleetOf(28, (hour) => (isWeekend(hour) ? 1 : 4)),
    28,
  );
  expect(story(told)).toEqual([
    [51, "opened", "idle"],
    [75, "reminder", "idle"],
    [219, "opened", "lull every week"],
  ]);
  // 24 GPUs × $2 × 730 hours × 48/168.
  expect(told[2].costText).toContain("$10,011 a month for 24 GPUs in 209 such hours");
  expect(told[2].nextStep).toContain("4 nodes for the five days from Monday 00:00 UTC, and 1 otherwise");
});

test("a lull every night is told once, though it moves by an hour or two", async () => {
  const isNight = (hour) => hour % 24 < 8 + (Math.floor(hour / 24) % 3);
  const told = await news(
    fleetOf(10, (hour) => (isNight(hour) ? 1 : 4)),
    10,
  );
  expect(story(told)).toEqual([
    [3, "opened", "idle"],
    [27, "opened", "idle"],
    [51, "opened", "lull every day"],
  ]);
});

test.each([
  ["goes on into the week", (hour) => (isWeekend(hour) || hour >= 432 ? 1 : 4), 438],
  ["goes deeper", (hour) => (isWeekend(hour) ? (hour >= 384 ? 0 : 2) : 4), 387],
])(
  "a lull that %s is an alert of its own",
  async (_, busyNodes, hour) => {
    const told = await news(fleetOf(19, busyNodes), 19);
    expect(story(told).slice(2, 4)).toEqual([
      [219, "opened", "lull every week"],
      [hour, "opened", "idle"],
    ]);
  },
  120_000,
);

test("a pool that was busy for one hour of the week has no lull", async () => {
  const fleet = fleetOf(12, (hour) => (hour === 240 ? 4 : 1));
  expect(await fleet.at(250, "idle-capacity")).toMatchObject([{ monthlyCost: "35040.00" }]);
});

test("a lull resolves once it has stayed away for two weeks", async () => {
  const fleet = fleetOf(25, (hour) => (isWeekend(hour) && hour < 300 ? 1 : 4));
  expect(await fleet.at(219, "idle-capacity")).toMatchObject([{ state: "opened" }]);
  expect(await fleet.at(575, "idle-capacity")).toEqual([]);
  expect(await fleet.at(576, "idle-capacity")).toMatchObject([{ state: "resolved" }]);
});
