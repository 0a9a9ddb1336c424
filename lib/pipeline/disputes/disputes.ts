// Raising a dispute and deciding it. Each can be repeated, and then only finishes what is left.

import { InputError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { oneLine } from "../../core/input/text.js";
import { formatUsd, type Money, roundToCents } from "../../core/money.js";
import { formatMonth, isMonth } from "../../core/time.js";
import { formatNumber } from "../../core/words.js";
import { type Summaries, teamNames } from "../../domain/costs/summaries.js";
import { teamKey } from "../../domain/policy/fields.js";
import { type Decision, type Dispute, outcomeOf, referenceOf } from "../../domain/statement/dispute.js";
import { recordAction } from "../../store/actions.js";
import { putDispute } from "../../store/disputes.js";
import type { ObjectStore } from "../../store/object-store.js";
import { isDisputable, knownTeams, leftToDispute } from "./standing.js";

export { disputeDeadline } from "../../domain/statement/dispute.js";
export { readDisputes } from "../../store/disputes.js";
export { bookingOf } from "./standing.js";

/** Of a reason or a note. */
const MAX_TEXT_CHARS = 2000;

/**
 * @param store The first store, or the hub's.
 * @throws InputError, which names no other team and no figure of one.
 */
export async function raiseDispute(
  store: ObjectStore,
  summaries: Summaries,
  request: Omit<Dispute, "decision">,
): Promise<Dispute> {
  const { id, month, amount, at } = request;
  const nameNow = teamNames(summaries);
  const team = nameNow(teamKey(request.team));
  const raised = { id, month, team, amount, reason: shortText("Reason", request.reason), by: oneLine(request.by), at };
  if (!raised.reason)
    throw new InputError("Reason", "A dispute needs a reason.", "Say which charge is wrong, and why.");
  requireCents(amount);
  if (!isMonth(month)) throw new InputError("Month", "That is not a month.", "Give one such as 2026-10.");
  const contentOf = (each: Dispute) => hashOf([each.month, nameNow(each.team), each.amount, each.reason, each.by]);

  const dispute = await putDispute(store, (stored) => {
    const first = stored.find((each) => each.id === id);
    if (first && contentOf(first) === contentOf(raised)) return first;
    if (first) {
      throw new InputError("Dispute", "This form has been sent before, with other entries.", "Reload the page.");
    }
    requireDisputable(summaries, stored, raised);
    return raised;
  });
  await recordAction(store, {
    ...{ id: `dispute-${id}`, at: dispute.at, by: dispute.by, kind: "dispute-raised", team: dispute.team, month },
    text: `${formatUsd(amount)} of ${formatMonth(month)} was disputed (reference ${referenceOf(dispute)}).`,
  });
  return dispute;
}

/**
 * A decision is final. An accepted dispute is booked by the next reconcile or close of the month that takes it.
 *
 * @throws InputError
 */
export async function decideDispute(
  store: ObjectStore,
  summaries: Summaries,
  id: string,
  { by, at, note, correction }: Decision,
): Promise<Dispute> {
  const nameNow = teamNames(summaries);
  const decision: Decision = {
    ...{ by: oneLine(by), at, note: shortText("Note", note) },
    correction: correction && { to: nameNow(teamKey(correction.to)), amount: correction.amount },
  };
  const contentOf = (each: Decision) =>
    hashOf([each.by, each.note, each.correction && [nameNow(each.correction.to), each.correction.amount]]);

  const decided = await putDispute(store, (stored) => {
    const dispute = stored.find((each) => each.id === id);
    if (!dispute) throw new InputError("Dispute", "There is no such dispute.", "Reload the page.");
    const first = dispute.decision;
    if (first && contentOf(first) === contentOf(decision)) return dispute;
    if (first) {
      const problem = `It has already been ${outcomeOf(first)} by ${first.by}, and a decision is final.`;
      throw new InputError("Dispute", problem, "Reload the page to see it.");
    }
    requireDecidable(summaries, dispute, decision);
    return { ...dispute, decision };
  });
  const { team, month, amount, decision: stands = decision } = decided;
  const granted = stands.correction ? `, for ${formatUsd(stands.correction.amount)}` : "";
  await recordAction(store, {
    ...{ id: `decision-${id}`, at: stands.at, by: stands.by, kind: `dispute-${outcomeOf(stands)}`, team, month },
    text: `The dispute over ${formatUsd(amount)} of ${formatMonth(month)} was ${outcomeOf(stands)}${granted} (reference ${referenceOf(decided)}).`,
  });
  return decided;
}

function requireDisputable(summaries: Summaries, stored: readonly Dispute[], raised: Dispute): void {
  const month = formatMonth(raised.month);
  if (!isDisputable(summaries, raised.month)) {
    throw new InputError("Month", `${month} has no final statement.`, "A month can be disputed once it is closed.");
  }
  const left = leftToDispute(summaries, stored, raised);
  if (raised.amount <= left) return;
  const rule = "A team can dispute what it was charged, less what it is disputing already or has been granted.";
  const most = left > 0n ? `At most ${formatUsd(left)}` : "Nothing";
  throw new InputError("Amount", `${most} of the team's charge for ${month} is left to dispute.`, rule);
}

function requireDecidable(summaries: Summaries, dispute: Dispute, { note, correction }: Decision): void {
  if (!correction) {
    if (!note) throw new InputError("Note", "A dispute that is declined needs a note.", "Tell the team why.");
    return;
  }
  requireCents(correction.amount);
  if (correction.amount > dispute.amount) {
    throw new InputError("Amount", `The team disputes ${formatUsd(dispute.amount)}.`, "Accept that much, or less.");
  }
  if (correction.to === teamNames(summaries)(dispute.team)) {
    throw new InputError("Team", `${correction.to} raised this dispute.`, "Charge the amount to another team.");
  }
  if (!knownTeams(summaries).includes(correction.to)) {
    const mend = "Choose a team that is in the policy or on a statement.";
    throw new InputError("Team", `No team is called "${correction.to}".`, mend);
  }
}

function requireCents(amount: Money): void {
  if (amount > 0n && roundToCents(amount) === amount) return;
  throw new InputError("Amount", "The amount must be above zero, in whole cents.", "Give one such as 120.50.");
}

function shortText(field: string, written: string): string {
  const text = oneLine(written);
  if (text.length <= MAX_TEXT_CHARS) return text;
  throw new InputError(field, `The text is longer than ${formatNumber(MAX_TEXT_CHARS)} characters.`, "Shorten it.");
}
