// Three deployments, of which the first is the hub. Each is a world of its own.

import { entry, mapValues } from "../../../lib/core/collections.js";
import { messageOf } from "../../../lib/core/errors.js";
import { finishCloses } from "../../../lib/pipeline/close/conclude.js";
import { writeSummaries } from "../../../lib/pipeline/costs/summarize.js";
import { runHub } from "../../../lib/pipeline/hub/hub.js";
import { sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { MemoryStore } from "../../support/memory-store.js";
import { statedBill } from "../../support/stated-bill.js";
import { ADDRESSED, NOV, OCT } from "../../support/two-nodes.js";
import { expected, fleetAt, inputsOf, World } from "./world.js";

/** What an hour of October costs in the end. No two sets of them have the same sum. */
export const HOURLY = { us: 40, eu: 80, asia: 160 };
const NAMES = Object.keys(HOURLY);

function fleetOf(name: string, cost: number, invoice = "INV-1") {
  const teams = mapValues(ADDRESSED.teams, (team, costCenter) => ({ ...team, costCenter }));
  const policy = { ...ADDRESSED, teams, mode: "chargeback", close: "auto", hub: "us", deployment: name };
  return fleetAt(cost, invoice, policy, String(NAMES.indexOf(name) + 1).repeat(12));
}

/** Taking a member's role is a call that can fail too. */
async function opened(store) {
  await store.folders("");
  return store;
}

export class Deployment extends World {
  members: Deployment[] = [];
  /** What the hub's runs have reported. */
  problems: string[] = [];

  constructor(
    readonly name: string,
    store = new MemoryStore(),
  ) {
    const running = fleetOf(name, 32, "");
    super(inputsOf(running, statedBill(running)), Object.assign(store, { locate: (key) => `s3://${name}/${key}` }));
    this.deliverLateExport();
  }

  billed(hourly: number) {
    this.bill = statedBill(fleetOf(this.name, hourly));
    return this;
  }

  /** Its store becomes the other's, all at once. */
  become({ store }: Deployment) {
    this.store.objects.clear();
    for (const [key, body] of store.objects) this.store.objects.set(key, body);
  }

  /** As the publish function does it, on statement day. */
  async publish() {
    await this.task(async (ports, reach) => {
      const request = { ...this.request(), inForce: true };
      await finishCloses(ports.store, request);
      if (this.members.length > 0) {
        const members = this.members.map(({ name, store }) => ({ name, open: () => opened(reach(store)) }));
        const problems = await runHub(ports.store, members, request, OCT).catch((error) => [
          messageOf(expected(error)),
        ]);
        this.problems.push(...problems);
      }
      await sendWaiting(ports, "statements", request.now);
      await writeSummaries(ports.store, () => false);
    }).catch(expected);
  }
}

const prepared = new Map();

/** All have November. Until they have closed October, asia has not reconciled it. */
export async function deployments(october: "open" | "closed") {
  const prepare = async () => {
    const all = october === "closed" ? await deployments("open") : NAMES.map((name) => new Deployment(name));
    for (const world of all) {
      if (october === "closed") await world.billed(HOURLY[world.name]).month(OCT, true);
      else for (const month of world.name === "asia" ? [NOV] : [OCT, NOV]) await world.month(month, false);
    }
    return all;
  };
  return (await entry(prepared, october, prepare)).map(({ name, store }) => new Deployment(name, store.copy()));
}

/** A hub that has closed October, its members, which have not, and for each of those a function that closes it. */
export async function hubBeforeItsMembers() {
  const [[, ...members], [hub, ...closed]] = [await deployments("open"), await deployments("closed")];
  hub.members = members;
  return { hub, members, closes: members.map((member, index) => () => member.become(closed[index])) };
}
