import { present } from "../../core/collections.js";
import { type Money, roundToCents } from "../../core/money.js";
import type { AdviceKind } from "../policy/advice.js";

/** Text to review and apply by hand. gpuledger never runs it. */
export interface Snippet {
  readonly title: string;
  readonly language: "yaml" | "sh";
  readonly text: string;
}

export interface WorkloadName {
  readonly namespace: string;
  readonly workload: string;
}

/** One thing to act on. Fields may be added, but never changed or removed. */
export interface Advice {
  readonly kind: AdviceKind;
  /** What to do. */
  readonly message: string;
  /** What would leave the bill. No dollar is in two items, so they add up. */
  readonly monthlySaving: Money;
  /** The monthly cost of prepaid nodes that stand free, or would. It is no saving while the commitment lasts. */
  readonly prepaid: Money;
  /** Null where it is for the platform's owner. A team's item names no other team. */
  readonly team: string | null;
  readonly cluster: string | null;
  readonly pool: string | null;
  /** Whole sentences. */
  readonly evidence: readonly string[];
  /** Those that the item asks to change, largest first. */
  readonly workloads: readonly WorkloadName[];
  readonly snippet: Snippet | null;
}

export interface Draft extends Partial<Omit<Advice, "evidence">> {
  readonly kind: AdviceKind;
  readonly message: string;
  /** Sentences that do not apply are left as false. */
  readonly evidence: readonly (string | false)[];
}

export function adviceOf(draft: Draft): Advice {
  return {
    kind: draft.kind,
    message: draft.message,
    monthlySaving: roundToCents(draft.monthlySaving ?? 0n),
    prepaid: roundToCents(draft.prepaid ?? 0n),
    team: draft.team ?? null,
    cluster: draft.cluster ?? null,
    pool: draft.pool ?? null,
    evidence: present(draft.evidence),
    workloads: (draft.workloads ?? []).map(({ namespace, workload }) => ({ namespace, workload })),
    snippet: draft.snippet ?? null,
  };
}

/** Whether it has a deadline, so that it is shown however many savings rank above it. */
export function isUrgent({ kind }: Advice): boolean {
  return kind === "block-ending";
}
