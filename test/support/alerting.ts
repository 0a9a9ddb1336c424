// Applies the alert rules to a fleet's data directly. test/domain/harness.test.ts holds this against a whole watch.

import { entry, total } from "../../lib/core/collections.js";
import { HOUR } from "../../lib/core/time.js";
import { pricedHours, ratesOfSummary } from "../../lib/domain/alerts/bill-facts.js";
import { evaluateRules } from "../../lib/domain/alerts/evaluate.js";
import { addExportedHour, emptyHistory } from "../../lib/domain/alerts/history/cluster.js";
import { advanceAlerts } from "../../lib/domain/alerts/lifecycle.js";
import { Prices } from "../../lib/domain/alerts/prices.js";
import { CostRecorder, withBookings } from "../../lib/domain/costs/day-costs.js";
import { MonthTablesBuilder } from "../../lib/domain/costs/month-tables.js";
import { recentCosts } from "../../lib/domain/costs/recent-costs.js";
import { ownership } from "../../lib/domain/policy/ownership.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { alertEntry } from "../../lib/render/alert-json.js";
import { asPrinted, Fleet } from "./fleet.js";
import { clusterHours, settle } from "./rules.js";

export const ROOMY = { fb_used_mib: 1000, fb_free_mib: 79_000 };
export const LOADED = { fb_used_mib: 70_000, fb_free_mib: 10_000 };
export const TEAMS = {
  search: { email: "search@example.com" },
  ads: { email: "ads@example.com" },
  platform: { email: "platform@example.com" },
};

/** Its rate card makes a GPU-hour $2 on nodes that `owned` lists. */
export class AlertedFleet extends Fleet {
  readonly #histories = new Map();
  #tracked = [];
  #startedAt;
  #settled;

  constructor(policy = {}) {
    super({ teams: TEAMS, rateCards: [{ cluster: "prod", gpuHour: 2 }], ...policy });
  }

  owned(name, fields) {
    return this.list(name, { provider_id: null, ...fields });
  }

  /** Gives the rules a statement and a bill, as they were at this hour of the month. */
  async settleAt(hour, facts = {}) {
    this.#settled = await settle(this, { asOf: this.instant(hour), ...facts });
  }

  /** The changes at this hour of the month, of one kind or of all, as `watch --json` prints them. */
  async at(hour, kind?, request = {}) {
    const { changes } = await this.watch(hour, request);
    return asPrinted(changes.map(alertEntry)).filter((each) => kind === undefined || each.kind === kind);
  }

  /** The other deployments, as a hub's watch is given them. */
  members = [];

  /** @param exports For a test that watches many times, and reads its exports once. */
  async watch(hour, { exports = clusterHours(this) } = {}) {
    const [now, policy] = [this.instant(hour), parsePolicy(this.policyText)];
    const rules = { policy, owners: ownership(policy), accounts: new Map() };
    for (const exported of exports.filter((each) => each.hour + HOUR <= now)) {
      const history = entry(this.#histories, exported.cluster, () => emptyHistory(exported.cluster));
      if (exported.hour >= history.read) addExportedHour(history, exported, rules);
    }
    this.#startedAt ??= now;
    const clusters = [...this.#histories.values()];
    const bill = this.#settled?.bills.length ? billFacts(this.#settled, now) : null;
    const verdict = evaluateRules({
      ...{ now, policy, clusters, bill, startedAt: this.#startedAt, expectedClusters: [], members: this.members },
      prices: new Prices(clusters, bill?.rates ?? [], policy, now),
      statements: this.#settled ? [this.#settled.statement] : [],
      recent: this.#settled && recentCosts(this.#settled.statement, tablesOf(this.#settled)),
    });
    const { tracked, changes } = advanceAlerts(this.#tracked, verdict, policy, now);
    this.#tracked = tracked;
    return { changes };
  }
}

function billFacts({ bills: [{ machinesUntil, terms }], days }, now) {
  const through = Math.min(now, machinesUntil);
  const hours = days.flatMap(({ day, priced }) => pricedHours(day, priced, through));
  return { through, terms, rates: days.flatMap(({ summary }) => ratesOfSummary(summary)), lastHours: hours.slice(-48) };
}

export function tablesOf({ statement, policy, days, lines }) {
  const builder = new MonthTablesBuilder();
  for (const { day, lines } of days) {
    const recorder = new CostRecorder(day);
    recorder.add(lines);
    builder.addDay(withBookings(recorder.finish(), day, policy));
  }
  const transfers = lines.slice(total(days, (day) => day.lines.length));
  return builder.finish({ statement, policy, transfers, days: days.map(({ summary }) => summary) });
}

export const states = (entries) => entries.map(({ state }) => state);
