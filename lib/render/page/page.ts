import { present } from "../../core/collections.js";
import type { Money } from "../../core/money.js";

/** What a document says, apart from how it looks. HTML, mail and PDF all draw this, and all its strings are plain text. */
export interface Page {
  readonly organization: string | undefined;
  /** What sort of document it is, such as `GPU cost statement`. */
  readonly kind: string;
  readonly title: string;
  readonly badges: readonly Phrase[];
  /** The period, the close and the like, under the title. */
  readonly facts: readonly string[];
  readonly lead: readonly Block[];
  readonly sections: readonly Section[];
  readonly footer: string;
  readonly paper: "letter" | "a4";
  /** When its figures were worked out, as an ISO time. */
  readonly date: string;
}

export interface Section {
  readonly title: string;
  readonly blocks: readonly Block[];
  /** Whether the body of a mail has it too. */
  readonly inMail?: boolean;
}

export type Tone = "good" | "warning" | "bad";

export interface Phrase {
  readonly text: string;
  /** A quieter second line. */
  readonly note?: string;
  readonly tone?: Tone;
  /** What the text states, in a column that adds up. */
  readonly amount?: Money;
}

export interface Swatch {
  readonly label: string;
  readonly color: string;
}

/** Shares of one horizontal bar, which add up to 1 at most. */
export interface Bar {
  readonly segments: readonly (Swatch & { readonly share: number })[];
}

export type Cell = Phrase | Bar;

export interface Table {
  readonly type: "table";
  readonly title?: string;
  /** On a phone the `main` column stays beside the first, and the others fold under them. */
  readonly columns: readonly { readonly title: string; readonly holds: "text" | "figure" | "main" | "bar" }[];
  readonly rows: readonly { readonly cells: readonly Cell[]; readonly isSum?: boolean }[];
  readonly legend?: readonly Swatch[];
}

/** Rectangles in a unit square whose origin is at the top left. */
export interface Chart {
  readonly type: "chart";
  readonly title: string;
  /** In CSS pixels. */
  readonly height: number;
  readonly marks: readonly Mark[];
  readonly xLabels: readonly AxisLabel[];
  readonly yLabels: readonly AxisLabel[];
  /** Whether a line runs across from each of the `yLabels`. */
  readonly ruled: boolean;
  readonly legend: readonly Swatch[];
}

export interface Mark extends Swatch {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface AxisLabel {
  readonly at: number;
  readonly text: string;
}

export interface Headline extends Phrase {
  readonly label: string;
}

export interface Callout {
  readonly type: "callout";
  readonly title: string;
  /** Set against the title, such as a saving. */
  readonly aside?: string;
  readonly lines: readonly string[];
  readonly code?: { readonly title: string; readonly text: string };
  readonly tone?: Tone;
}

export type Block =
  | Table
  | Chart
  | Callout
  | { readonly type: "text" | "note" | "code"; readonly text: string }
  | { readonly type: "headlines"; readonly items: readonly Headline[] }
  | { readonly type: "terms"; readonly items: readonly { readonly term: string; readonly lines: readonly string[] }[] }
  | { readonly type: "signatures"; readonly parties: readonly string[] }
  /** Detail that opens on a screen, and that paper and mail leave out. */
  | { readonly type: "folded"; readonly title: string; readonly table: Table };

export const text = (words: string): Block => ({ type: "text", text: words });
export const note = (words: string): Block => ({ type: "note", text: words });

/** Leaves out tables with no rows. Undefined if only text and notes remain, as they would describe nothing. */
export function section(title: string, blocks: readonly (Block | false | null | undefined)[]): Section | undefined {
  const kept = present(blocks).filter((block) => block.type !== "table" || block.rows.length > 0);
  return kept.some(({ type }) => type !== "text" && type !== "note") ? { title, blocks: kept } : undefined;
}

export function mailed(part: Section | undefined): Section | undefined {
  return part && { ...part, inMail: true };
}
