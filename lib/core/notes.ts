import { entry, keyOf, sortedBy } from "./collections.js";
import { type Money, plus } from "./money.js";

export const NOTE_CODES = [
  "bad-export",
  "block-terms-unknown",
  "contested-node",
  "doubtful-cards",
  "ignored-field",
  "lingering-node",
  "missing-power",
  "overlapping-hours",
  "oversized-pod",
  "pending",
  "short-bill",
  "unamortized-block",
  "unbilled-node",
  "unbilled-node-no-price",
  "unknown-instance-type",
  "unknown-resource",
  "unlisted-holder",
  "unlisted-instance",
  "unlisted-node",
  "unobserved-hours",
  "unpriced-hours",
  "untagged-models",
] as const;
export type NoteCode = (typeof NOTE_CODES)[number];

/** Something that a day's work came across. The month's notes become findings. */
export interface Note {
  readonly code: NoteCode;
  /** The file, node, type or cluster. Empty for all those beyond the first few. */
  readonly subject: string;
  /** Hours, or a count. */
  quantity: number;
  amount: Money;
}

const SUBJECTS_PER_CODE = 20;

/** Adds notes up by subject. However bad the input, it stays small. */
export class Notes {
  readonly #notes = new Map<string, Note>();
  readonly #subjects = new Map<NoteCode, Set<string>>();

  add(code: NoteCode, about: string, quantity: number, amount: Money = 0n): void {
    const subjects = entry(this.#subjects, code, () => new Set());
    if (subjects.size < SUBJECTS_PER_CODE) subjects.add(about);
    const subject = subjects.has(about) ? about : "";
    const note = entry(this.#notes, keyOf(code, subject), (): Note => ({ code, subject, quantity: 0, amount: 0n }));
    note.quantity += quantity;
    note.amount = plus(note.amount, amount);
  }

  all(): Note[] {
    return sortedBy(this.#notes, ([key]) => key).map(([, note]) => note);
  }
}
