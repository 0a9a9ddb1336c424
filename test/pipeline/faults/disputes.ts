// Teams dispute October and finance decides, while November and December close, October is restated and the watch mails.

import { expect } from "vitest";
import { amountOf, formatUsd, sumBy } from "../../../lib/core/money.js";
import { startOf } from "../../../lib/core/time.js";
import { outcomeOf } from "../../../lib/domain/statement/dispute.js";
import { openSummaries } from "../../../lib/pipeline/costs/read.js";
import { bookingOf, decideDispute, raiseDispute } from "../../../lib/pipeline/disputes/disputes.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { readActions } from "../../../lib/store/actions.js";
import { readDisputes } from "../../../lib/store/disputes.js";
import { ACTIONS_PREFIX, manifestKey, runsPrefix } from "../../../lib/store/layout.js";
import { openMonth } from "../../../lib/store/months.js";
import { statedBill } from "../../support/stated-bill.js";
import { ADDRESSED, DEC, JAN, NOV, OCT, reprice, twoNodes } from "../../support/two-nodes.js";
import { expectNoneRepeatedOrWaiting, idsSent } from "./mail.js";
import { Chance, storm } from "./storm.js";
import { inputsOf, World } from "./world.js";

const FLEET = twoNodes(ADDRESSED);
const INPUTS = inputsOf(FLEET, statedBill(FLEET));
const REVISED = statedBill(reprice(twoNodes(ADDRESSED), 24));
const AT = startOf("2027-01-10");
const LATER_MONTHS = [NOV, DEC, JAN];

/** What October charged. Search's three disputes come to more. */
const CHARGED = { search: 150, ads: 200 };
const DISPUTES = [
  { id: "first", team: "search", amount: "60.00" },
  { id: "second", team: "search", amount: "70.00" },
  { id: "third", team: "search", amount: "80.00" },
  { id: "fourth", team: "ads", amount: "90.00" },
];

/** Each later month's own charges, and what the revised bill adds to October's. */
const MONTHLY = { search: 15, ads: 20, platform: 5 };
const RESTATED = { search: 30, ads: 0, platform: 10 };

export const DISPUTE_CASES = [
  "a dispute was refused for the others' amounts",
  "a decision was refused for another",
  "a decision that failed stands",
  "November booked one",
  "one was accepted while November was being closed",
];

function worldOn(store?) {
  return Object.assign(new World(INPUTS, store), { asOf: AT, watchedAt: AT });
}

let prepared;

/** October is closed, and November and December are open. */
async function start() {
  prepared ??= (async () => {
    const world = worldOn();
    for (const month of [OCT, NOV, DEC]) await world.month(month, month === OCT);
    return world.store;
  })();
  return worldOn((await prepared).copy());
}

/** The people at the portal, and what it has told them. */
class People {
  readonly raised = [];
  readonly decided = [];
  readonly refusals: string[] = [];

  constructor(
    private readonly world: World,
    private readonly chance: Chance,
    private readonly summaries,
  ) {}

  raise({ id, team, amount }) {
    const request = { id, team, month: OCT, amount: amountOf(amount), reason: "A faulty node", by: team, at: AT };
    return this.#submit(async ({ store }) => this.raised.push(await raiseDispute(store, this.summaries, request)));
  }

  /** Two of finance decide at once. */
  decide({ id, team, amount }) {
    const { of, pick } = this.chance;
    const deciding = ["one controller", "another"].map((by) => {
      const to = pick(["platform", team === "ads" ? "search" : "ads"]);
      const correction = of(0.8) ? { to, amount: amountOf(pick([amount, "50.00"])) } : null;
      const decision = { by, at: AT, note: "Looked into", correction };
      return this.#submit(async ({ store }) => {
        await decideDispute(store, this.summaries, id, decision);
        this.decided.push({ id, decision });
      });
    });
    return Promise.all(deciding);
  }

  async #submit(form) {
    const error = await this.world.submit(form);
    if (error) this.refusals.push(error.message);
  }
}

async function expectAnswersToStand(store, stored, { raised, decided }: People) {
  const find = (id) => stored.filter((each) => each.id === id);
  const actions = await readActions(store);
  const recorded = (id) => actions.filter((each) => each.id === id).map(({ kind, by }) => `${kind} by ${by}`);
  for (const { decision: _, ...each } of raised) {
    expect(find(each.id)).toMatchObject([each]);
    expect(recorded(`dispute-${each.id}`)).toEqual([`dispute-raised by ${each.by}`]);
  }
  for (const { id, decision } of decided) {
    expect(find(id)).toMatchObject([{ decision }]);
    expect(recorded(`decision-${id}`)).toEqual([`dispute-${outcomeOf(decision)} by ${decision.by}`]);
  }
  for (const [team, charged] of Object.entries(CHARGED)) {
    const own = stored.filter((each) => each.team === team);
    const taken = sumBy(own, ({ amount, decision }) => (decision ? (decision.correction?.amount ?? 0n) : amount));
    expect(dollars(taken)).toBeLessThanOrEqual(charged);
  }
}

const dollars = (amount) => Number(formatUsd(amount).replace("$", ""));

/** Each accepted dispute is in one month, and nothing but those and the restatement has moved a team's charge. */
async function expectEachBookedOnce(store, accepted) {
  const runs = await Promise.all(LATER_MONTHS.map((month) => openMonth(store, month)));
  const booked = runs.flatMap(({ month, disputes = [] }) => disputes.map(({ id }) => `${id} in ${month}`));
  const summaries = await openSummaries([store]);
  expect(booked.sort()).toEqual(accepted.map((each) => `${each.id} in ${bookingOf(each, summaries)?.month}`).sort());
  expect(runs.map(({ statement }) => statement.status)).toEqual(["closed", "closed", "provisional"]);
  expect(runs.flatMap(({ carries }) => carries.map(({ month }) => month))).toEqual([OCT]);

  for (const { month, statement, carries } of runs) {
    const due = { ...MONTHLY };
    for (const team of Object.keys(due)) due[team] += carries.length * RESTATED[team];
    for (const { team, decision } of accepted.filter(({ id }) => booked.includes(`${id} in ${month}`))) {
      due[team] -= dollars(decision.correction.amount);
      due[decision.correction.to] += dollars(decision.correction.amount);
    }
    expect(Object.fromEntries(statement.teams.map(({ name, total }) => [name, dollars(total)])), month).toEqual(due);
    expect((await verify(store, month)).problems).toEqual([]);
  }
}

/** Returns which of `DISPUTE_CASES` came up. */
export async function expectDisputesToHold(seed: number) {
  const chance = new Chance(seed);
  const world = await start();
  const { store } = world;
  const people = new People(world, chance, await openSummaries([store]));
  const october = await openMonth(store, OCT);
  const closing = async (...months) => {
    for (const month of months) await world.month(month, true);
  };

  const undecided = [...DISPUTES];
  const decideNext = () => {
    for (const each of undecided.splice(0, 1)) world.meanwhile(people.decide(each).then(() => world.hourly()));
  };
  let atClose;
  // A close follows each commit, and stores its run just before it takes effect. Decisions start at those moments.
  world.onWrite = (key) => {
    const isClosing = atClose && key.startsWith(runsPrefix(NOV)) && key.endsWith("/transfers.parquet");
    if (key === manifestKey(NOV)) atClose = store.copy();
    if (key === manifestKey(NOV) || key === manifestKey(DEC) || isClosing) decideNext();
  };
  world.bill = REVISED;
  await storm(chance, [world], {
    actors: () => [closing(NOV, DEC), closing(OCT, NOV), world.hourly(), ...DISPUTES.map((each) => people.raise(each))],
    events: DISPUTES.map(() => decideNext),
    spacing: 1500,
    rates: [0.002, 0.02, 0.08],
    isWeak: (_, key) => key.startsWith(ACTIONS_PREFIX),
  });
  await world.calm();
  await closing(OCT, NOV, DEC);
  await world.month(JAN, false);
  await world.publish();
  await world.hourly();

  const stored = await readDisputes(store);
  const accepted = stored.filter(({ decision }) => decision?.correction);
  await expectAnswersToStand(store, stored, people);
  await expectEachBookedOnce(store, accepted);
  expect(await openMonth(store, OCT)).toEqual(october);
  const news = stored.flatMap(({ id, decision }) => [`raised/${id}`, ...(decision ? [`decided/${id}`] : [])]);
  expect(idsSent(world, "dispute/")).toEqual(news.map((each) => `dispute/${each}`).sort());
  expectNoneRepeatedOrWaiting(world);

  const inNovember = (await openMonth(store, NOV)).disputes ?? [];
  const acceptedAtClose = (await readDisputes(atClose)).filter(({ decision }) => decision?.correction);
  const cameUp = [
    people.refusals.some((text) => text.includes("left to dispute")),
    people.refusals.some((text) => text.includes("a decision is final")),
    stored.some(({ id, decision }) => decision && !people.decided.some((each) => each.id === id)),
    inNovember.length > 0,
    acceptedAtClose.length > inNovember.length,
  ];
  return new Set(DISPUTE_CASES.filter((_, index) => cameUp[index]));
}
