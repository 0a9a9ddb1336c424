// Applies the rules to a fleet's data directly: no store, no files, and no query engine.
// test/domain/harness.test.ts holds all of it against a whole run.

import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { entry, groupBy } from "../../lib/core/collections.js";
import { times } from "../../lib/core/money.js";
import { Notes } from "../../lib/core/notes.js";
import { dayOf, daysOf, hasHour, hoursIn, hoursOfDay, startOf } from "../../lib/core/time.js";
import { ActivityRecorder } from "../../lib/domain/activity/day-activity.js";
import { LookbackBuilder } from "../../lib/domain/advice/lookback.js";
import { review } from "../../lib/domain/advice/review.js";
import { byInvoice } from "../../lib/domain/bill/invoices.js";
import { billedHoursOf } from "../../lib/domain/bill/priced-hour.js";
import { combinedBill } from "../../lib/domain/bill/summary.js";
import { CostRecorder, withOutcomes } from "../../lib/domain/costs/day-costs.js";
import { CostSums } from "../../lib/domain/costs/sums.js";
import { Explainer } from "../../lib/domain/explain/explanation.js";
import { traceLine } from "../../lib/domain/explain/line.js";
import { selector } from "../../lib/domain/explain/selection.js";
import { DayLedger } from "../../lib/domain/ledger/day-ledger.js";
import { shareDay } from "../../lib/domain/ledger/key-shares.js";
import { rateCardGaps } from "../../lib/domain/ledger/silences.js";
import { Slicer } from "../../lib/domain/ledger/slicer.js";
import { clusterNamed } from "../../lib/domain/policy/clusters.js";
import { ownership } from "../../lib/domain/policy/ownership.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import type { MonthFacts } from "../../lib/domain/statement/facts.js";
import { settleMonth } from "../../lib/domain/statement/settle.js";
import { unitsOf } from "../../lib/domain/statement/units.js";
import { type ClusterHour, clusterHourOf, clusterMemory } from "../../lib/domain/usage/cluster-hour.js";
import { DayScanner, Membership } from "../../lib/domain/usage/membership.js";
import { parseExport } from "../../lib/domain/usage/parse.js";
import { DCGM, NODES, PODS, QUOTAS } from "../../lib/domain/usage/records.js";
import { parseExportKey } from "../../lib/store/export-keys.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { LATER } from "./fleet.js";
import { statedBill } from "./stated-bill.js";

/** What each cluster exported in each hour, in order of hour and then of cluster. */
export function clusterHours(fleet): ClusterHour[] {
  const files = [...fleet.files].map(([key, records]) => ({ ...parseExportKey(key), records }));
  const hours = [...groupBy(files, ({ cluster, hour }) => `${hour} ${cluster}`)].sort(([a], [b]) => (a < b ? -1 : 1));
  const memories = new Map();
  return hours.map(([, own]) => {
    const { cluster, hour } = own[0];
    const memory = entry(memories, cluster, clusterMemory);
    const read = (kind, format) => {
      const lines = own.find((file) => file.kind === kind)?.records.map((record) => JSON.stringify(record));
      return (
        lines && parseExport(Buffer.from(lines.join("\n")), { key: kind, hour, isCsv: false }, format, memory[kind])
      );
    };
    const [nodes, pods] = [read("nodes", NODES), read("pods", PODS)];
    return clusterHourOf(cluster, hour, { nodes, pods, dcgm: read("dcgm", DCGM), quotas: read("quotas", QUOTAS) });
  });
}

async function all(items) {
  const list = [];
  for await (const item of items ?? []) list.push(item);
  return list;
}

/** Each day's part of the bill, and what its lines need to know of the other days. It completes the invoices. */
async function slicesOf(source, request, bills, exported) {
  const { month, policy, asOf } = request;
  const membership = new Membership();
  for (const day of daysOf(month).filter((each) => exported.has(each))) {
    const scanner = new DayScanner(day, policy.catalog);
    for (const cluster of exported.get(day)) scanner.add(cluster);
    membership.add(scanner.finish());
  }
  const dayBills = await all(source?.days(request, bills[0]));
  const days = daysOf(month).map((day) => {
    const { priced, ...own } = shareDay(
      day,
      dayBills.filter((each) => each.day === day),
      membership,
      policy,
    );
    return { day, own, priced, billed: billedHoursOf(priced) };
  });
  const clusters = membership.gpuClusters();
  for (const instance of days.flatMap(({ priced }) => priced.instances)) {
    if (instance.clusterTag) clusters.add(clusterNamed(policy, instance.clusterTag, instance));
  }
  const estate = {
    clusters,
    clustersOf: (id) => membership.clustersOf(id),
    hoursListed: (id, day) => membership.hoursListed(id, day),
  };
  const relatedByDay = await all(source?.related(request, bills[0], estate));
  for (const { invoice, related } of relatedByDay.flat()) {
    const amount = times(related.costs.billedCost, hoursIn(related.hours).length);
    bills[0].invoices = byInvoice([...bills[0].invoices, { id: invoice, amount }]);
  }
  const { final, gpuUntil, pooled } = combinedBill(bills);
  const bill = bills[0];
  const { gaps, silences } = rateCardGaps(membership, { month, policy, bill, asOf, hasLaterExports: false });
  const slicer = new Slicer(membership, gaps, final ? null : (gpuUntil ?? startOf(month)), pooled);
  const billedOn = (index) => days[index]?.billed ?? new Map();
  const slices = days.flatMap(({ day, own, priced, billed: today }, index) => {
    const slice = slicer.slice(day, own, { before: billedOn(index - 1), today, after: billedOn(index + 1) });
    const related = (relatedByDay[index] ?? []).map((each) => each.related);
    const isEmpty = priced.isEmpty && related.length + slice.gaps.length === 0 && !exported.has(day);
    return isEmpty ? [] : [{ day, slice, priced, related }];
  });
  return { slices, silences };
}

/** One month of a fleet, from its ledger lines to its statement. Nothing is known of other months. */
export async function settle(fleet, facts: Partial<MonthFacts> = {}) {
  const [{ month }, { asOf = LATER }] = [fleet, facts];
  const policy = parsePolicy(fleet.policyText);
  const source = fleet.rows.length > 0 ? awsSource(statedBill(fleet)) : undefined;
  const bills = source ? [await source.summary({ month, policy, asOf }, [])] : [];
  const exported = groupBy(clusterHours(fleet), ({ hour }) => dayOf(hour));
  const { slices, silences } = await slicesOf(source, { month, policy, asOf }, bills, exported);
  const days = slices.map((inputs) => {
    const { day, slice, related } = inputs;
    const [ledger, activity] = [new DayLedger(slice, related, policy), new ActivityRecorder(day, policy)];
    const byHour = groupBy(exported.get(day) ?? [], ({ hour }) => hour);
    const lines = hoursOfDay(day).flatMap((hour) => {
      const hourLedger = ledger.allocate(hour, byHour.get(hour) ?? []);
      activity.add(hourLedger);
      return hourLedger.lines;
    });
    return { ...inputs, lines, outcomes: ledger.outcomes, summary: ledger.finish(), activity: activity.finish() };
  });
  const outcomes = new Map(days.flatMap((day) => [...day.outcomes]));
  const { statement, transfers } = settleMonth({
    outcomes: (outcomes.size > 0 ? days : []).flatMap(({ day, lines }) => {
      const recorder = new CostRecorder(day);
      recorder.add(lines);
      return new CostSums(["team", "outcome"])
        .addTable(withOutcomes(recorder.finish(), outcomes))
        .rows.map(({ key, cost }) => ({ ...key, cost }));
    }),
    ...{ month, policy, bills, silences, asOf, costExplorer: null },
    ...{ carries: [], earlier: [], skipped: [], withheld: [], ...facts },
    days: days.map(({ summary }) => summary),
    units: unitsOf([{ place: "units.csv", text: fleet.unitsCsv() }], month, ownership(policy).team),
  });
  return {
    month,
    policy,
    bills,
    days,
    statement,
    outcomes,
    lines: [...days.flatMap((day) => day.lines), ...transfers],
  };
}

/** The statement as `statement.json` has it. */
export async function statementOf(fleet) {
  return statementJson((await settle(fleet)).statement);
}

/** The advice and the outlook of a settled month. */
export function reviewOf({ month, policy, bills, days, statement }) {
  const { final, gpuUntil, terms } = combinedBill(bills);
  const builder = new LookbackBuilder(month, policy, final ? null : gpuUntil);
  for (const { summary, activity } of days.filter(({ day }) => builder.wants(day)).reverse()) {
    builder.add(summary, activity);
  }
  return review(builder.finish(terms), statement, []);
}

/** The workings of a team's charges in a settled month. */
export function explanationOf({ policy, bills, days, statement, outcomes }, { team, selection = {}, limit = 10 }) {
  const explainer = new Explainer(selection, limit, outcomes);
  const selected = days.flatMap((day) => day.lines).filter(selector(team, selection));
  for (const line of selected) explainer.add(line);
  if (explainer.startRecount()) for (const line of selected) explainer.add(line);
  const factsByHour = new Map();
  const factsAt = (hour) => {
    const { lines, priced, related, summary } = days.find(({ day }) => day === dayOf(hour));
    return {
      ...{ policy, terms: combinedBill(bills).terms, pools: summary.pools, bill: priced.price(hour, new Notes()) },
      lines: lines.filter((line) => line.hour === hour),
      related: related.filter((row) => hasHour(row.hours, hour)),
    };
  };
  const traces = explainer.examples.map((line) =>
    traceLine(
      entry(factsByHour, line.hour, () => factsAt(line.hour)),
      line,
    ),
  );
  return explainer.finish(statement, { team, policy, carries: [] }, traces);
}
