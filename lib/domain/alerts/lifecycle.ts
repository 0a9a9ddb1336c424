// Decides when an alert opens, is repeated and resolves, and when that is worth a message.

import { keyOf, largestFirst, sortedBy } from "../../core/collections.js";
import { abs } from "../../core/money.js";
import { hourStart, type Instant } from "../../core/time.js";
import type { Policy } from "../policy/schema.js";
import type { Alert, Verdict } from "./alert.js";
import { muteTest } from "./mute.js";

/** An alert that is open, or that resolved so recently that its owner is not told if it opens again. */
export interface TrackedAlert {
  /** As it last fired. */
  readonly alert: Alert;
  readonly isOpen: boolean;
  /** The hour in which its owner was last told, and how often since it opened. */
  readonly toldAt: Instant;
  readonly reminders: number;
}

export interface AlertChange {
  readonly state: "opened" | "reminder" | "resolved";
  readonly alert: Alert;
  /** Whether it is worth a message of its own. */
  readonly isNews: boolean;
}

export function alertId({ kind, key }: Alert): string {
  return keyOf(kind, key);
}

/** Opens, reminds and resolves. The changes come costliest first, and resolutions last. */
export function advanceAlerts(
  before: readonly TrackedAlert[],
  verdict: Required<Verdict>,
  policy: Policy,
  now: Instant,
): { tracked: TrackedAlert[]; changes: AlertChange[] } {
  // Runs start a few seconds earlier or later each hour, which must not put a reminder off by an hour.
  const hour = hourStart(now);
  const { after, every } = policy.alerts.remind;
  const isMuted = muteTest(policy, now);
  const known = new Map(before.map((each) => [alertId(each.alert), each]));
  const tracked: TrackedAlert[] = [];
  const changes: AlertChange[] = [];

  for (const alert of verdict.firing) {
    const was = known.get(alertId(alert));
    known.delete(alertId(alert));
    const stage = Math.max(alert.stage ?? 0, was?.alert.stage ?? 0);
    const latest = { ...alert, stage };
    if (isMuted(alert)) {
      if (was?.isOpen) tracked.push(was);
    } else if (!was || stage > (was.alert.stage ?? 0) || (!was.isOpen && hour >= was.toldAt + after)) {
      tracked.push({ alert: latest, isOpen: true, toldAt: hour, reminders: 0 });
      changes.push({ state: "opened", alert, isNews: true });
    } else if (!was.isOpen) {
      tracked.push({ ...was, alert: latest, isOpen: true, reminders: 0 });
      changes.push({ state: "opened", alert, isNews: false });
    } else if (hour >= was.toldAt + (was.reminders === 0 ? after : every)) {
      tracked.push({ alert: latest, isOpen: true, toldAt: hour, reminders: was.reminders + 1 });
      changes.push({ state: "reminder", alert, isNews: true });
    } else {
      tracked.push({ ...was, alert: latest });
    }
  }

  const resolved: AlertChange[] = [];
  for (const was of known.values()) {
    const isOpen = was.isOpen && verdict.undecided(was.alert);
    if (was.isOpen && !isOpen && !isMuted(was.alert))
      resolved.push({ state: "resolved", alert: was.alert, isNews: false });
    if (isOpen || hour < was.toldAt + after) tracked.push({ ...was, isOpen });
  }
  return { tracked, changes: [...costliestFirst(changes), ...costliestFirst(resolved)] };
}

export function costliestFirst<T extends { readonly alert: Alert }>(items: readonly T[]): T[] {
  const byId = sortedBy(items, ({ alert }) => alertId(alert));
  return largestFirst(byId, ({ alert }) => abs(alert.monthlyCost ?? alert.costSoFar ?? 0n));
}
