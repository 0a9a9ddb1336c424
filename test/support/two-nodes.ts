import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { freeze } from "../../lib/pipeline/close/freeze.js";
import { currentRun } from "../../lib/store/runs.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { Fleet, hours, instanceId, LATER } from "./fleet.js";
import { statedBill } from "./stated-bill.js";

export const [OCT, NOV, DEC, JAN] = ["2026-10", "2026-11", "2026-12", "2027-01"];
const HOURS = [...hours(10), 744, 1464, 2208];

/**
 * Two nodes at $20 an hour, for ten hours of October and one of each later month. Each hour: on `one`, search holds
 * 6 cards ($15) and 2 are idle ($5); on `two`, ads holds all 8 ($20).
 */
export function twoNodes(policy = {}) {
  return new Fleet(policy)
    .node("one", { cost: 20, hours: HOURS })
    .node("two", { cost: 20, hours: HOURS })
    .pod("search", "one", { cards: 6, hours: HOURS, workload: "Deployment/ranker" })
    .pod("ads", "two", { cards: 8, hours: HOURS });
}

export const ADDRESSED = {
  finance: { email: "finance@example.com" },
  teams: Object.fromEntries(["search", "ads", "platform"].map((team) => [team, { email: `${team}@example.com` }])),
};

/** AWS revises what `one` cost in each hour of October. */
export function reprice(fleet, cost) {
  for (const row of fleet.rows) {
    if (row.line_item_resource_id === instanceId("one") && row.line_item_usage_start_date.startsWith(OCT)) {
      row.line_item_unblended_cost = cost;
    }
  }
  return fleet;
}

/** Reconciles a month with no query engine, and returns its statement as JSON. */
export async function reconciled(fleet, month, ports = {}) {
  return fleet.statement({ month, bills: fleet.rows.length > 0 ? [awsSource(statedBill(fleet))] : [], ...ports });
}

/** Reconciles a month and freezes it. */
export async function frozen(fleet, month) {
  await reconciled(fleet, month);
  return (await freeze(fleet.store, { month, asOf: LATER })).run;
}

/** Reconciles a month, freezes it and returns its statement as JSON. */
export async function closedStatement(fleet, month) {
  return statementJson((await frozen(fleet, month)).statement);
}

export async function stored(fleet, month) {
  return (await currentRun(fleet.store, month)).run;
}

/** `{ team: dollars }` */
export function adjustments({ teams }) {
  return Object.fromEntries(teams.flatMap(({ name, costs }) => (costs.adjustment ? [[name, +costs.adjustment]] : [])));
}

/** The same store, with `hook(call, key)` awaited before every call. */
export function intercepted(store, hook) {
  const calls = ["get", "put", "list", "folders", "delete"].map((call) => [
    call,
    async (key, ...rest) => {
      await hook(call, String(key));
      return store[call](key, ...rest);
    },
  ]);
  return { linkPrefix: store.linkPrefix, locate: (key) => store.locate(key), ...Object.fromEntries(calls) };
}

/** A hook that runs `work` once, just before the first write of a key. */
export function beforeWriting(wanted, work) {
  let done = false;
  return async (call, key) => {
    if (done || call !== "put" || key !== wanted) return;
    done = true;
    await work();
  };
}
