// Decides when an alert opens, is repeated and resolves, and when that is worth a message.

import { largestFirst, sortedBy } from "../../core/collections.js";
import { abs } from "../../core/money.js";
import { hourStart, type Instant } from "../../core/time.js";
import type { Policy } from "../policy/schema.js";
import { type Alert, alertId, type Verdict } from "./alert.js";
import { muteFinder } from "./mute.js";
import { type Snooze, snoozeOf } from "./snooze.js";

/** An alert that is open, or that resolved so recently that its owner is not told if it opens again. */
export interface TrackedAlert {
  /** As it last fired. */
  readonly alert: Alert;
  readonly isOpen: boolean;
  /** The hour in which its owner was last told, and how often since it opened. */
  readonly toldAt: Instant;
  readonly reminders: number;
  /** For one that was open when the policy muted it. */
  readonly mutedUntil?: Instant;
}

export interface AlertChange {
  readonly state: "opened" | "reminder" | "resolved";
  readonly alert: Alert;
  /** Whether it is worth a message of its own. */
  readonly isNews: boolean;
}

/** Opens, reminds and resolves. The changes come costliest first, and resolutions last. */
export function advanceAlerts(
  before: readonly TrackedAlert[],
  verdict: Required<Verdict>,
  policy: Policy,
  now: Instant,
  snoozes: readonly Snooze[] = [],
): { tracked: TrackedAlert[]; changes: AlertChange[] } {
  // Runs start a few seconds earlier or later each hour, which must not put a reminder off by an hour.
  const hour = hourStart(now);
  const { after, every } = policy.alerts.remind;
  const muteOf = muteFinder(policy, now);
  const known = new Map(before.map((each) => [alertId(each.alert), each]));
  const tracked: TrackedAlert[] = [];
  const changes: AlertChange[] = [];

  for (const alert of verdict.firing) {
    const was = known.get(alertId(alert));
    known.delete(alertId(alert));
    const stage = Math.max(alert.stage ?? 0, was?.alert.stage ?? 0);
    const latest = { ...alert, stage };
    const mutedUntil = muteOf(alert)?.until;
    // A stage that is reached in silence is announced once the silence ends.
    const untold = { alert: { ...alert, stage: was?.alert.stage ?? 0 }, isOpen: true, toldAt: was?.toldAt ?? 0 };
    if (mutedUntil !== undefined) {
      if (was?.isOpen) tracked.push({ ...untold, reminders: was.reminders, mutedUntil });
    } else if (snoozeOf(alert, snoozes, now)) {
      tracked.push({ ...untold, reminders: was?.isOpen ? was.reminders : 0 });
      if (!was?.isOpen) changes.push({ state: "opened", alert, isNews: false });
    } else if (!was || stage > (was.alert.stage ?? 0) || (!was.isOpen && hour >= was.toldAt + after)) {
      tracked.push({ alert: latest, isOpen: true, toldAt: hour, reminders: 0 });
      changes.push({ state: "opened", alert, isNews: true });
    } else if (!was.isOpen) {
      tracked.push({ alert: latest, isOpen: true, toldAt: was.toldAt, reminders: 0 });
      changes.push({ state: "opened", alert, isNews: false });
    } else if (!alert.isToldOnce && hour >= was.toldAt + (was.reminders === 0 ? after : every)) {
      tracked.push({ alert: latest, isOpen: true, toldAt: hour, reminders: was.reminders + 1 });
      changes.push({ state: "reminder", alert, isNews: true });
    } else {
      tracked.push({ ...was, alert: latest, mutedUntil: undefined });
    }
  }

  const resolved: AlertChange[] = [];
  for (const was of known.values()) {
    const isOpen = was.isOpen && verdict.undecided(was.alert);
    const mutedUntil = muteOf(was.alert)?.until;
    if (was.isOpen && !isOpen && mutedUntil === undefined)
      resolved.push({ state: "resolved", alert: was.alert, isNews: false });
    if (isOpen || hour < was.toldAt + after) tracked.push({ ...was, isOpen, mutedUntil });
  }
  return { tracked, changes: [...costliestFirst(changes), ...costliestFirst(resolved)] };
}

export function costliestFirst<T extends { readonly alert: Alert }>(items: readonly T[]): T[] {
  const byId = sortedBy(items, ({ alert }) => alertId(alert));
  return largestFirst(byId, ({ alert }) => abs(alert.monthlyCost ?? alert.costSoFar ?? 0n));
}
