import type { Month } from "../core/time.js";
import type { Statement } from "../domain/statement/statement.js";
import type { Audience } from "../pipeline/mail/notifier.js";
import { sha256 } from "./files.js";

/** The store keys of one reader's documents. */
export interface DocumentSet {
  readonly page: string;
  /** Null until the index is `complete`. */
  readonly pdf: string | null;
  /**
   * The tables that go with the page. Finance: the charges by team, and the journal in chargeback mode. Platform: idle
   * by pool and day. A team: its ledger lines, as one `.csv` or, when they are many, as `.csv.gz` parts.
   */
  readonly csv: readonly string[];
}

/** Where a month's documents are. It is stored beside them as `index.json`. */
export interface DocumentIndex {
  readonly format: 1;
  readonly month: Month;
  readonly status: Statement["status"];
  /** Of the run that the documents show. */
  readonly generation: number;
  /** Whether the PDFs and the ledger lines are there too. */
  readonly complete: boolean;
  /** The statement as JSON. */
  readonly statement: string;
  readonly finance: DocumentSet;
  readonly platform: DocumentSet;
  readonly rules: DocumentSet;
  readonly teams: readonly (DocumentSet & { readonly team: string })[];
  /** Null in showback mode. */
  readonly journal: string | null;
  /** Every line of the month, in as many parts as it takes. */
  readonly ledger: readonly string[];
  readonly focus: readonly string[];
}

/** An open month has a folder of its own, so that a slow run can never overwrite what a close has published. */
export function documentsFolder({ month, status }: Pick<Statement, "month" | "status">): string {
  return `${status === "closed" ? "statements" : "showback"}/${month}/`;
}

const PLAIN_NAME = /^[a-z0-9-]{1,128}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** A team's name as part of a path or a file name. No plain name has an underscore, so the two forms never meet. */
export function teamSlug(team: string): string {
  if (PLAIN_NAME.test(team) && !WINDOWS_DEVICE.test(team)) return team;
  const words = team.match(/[a-z0-9]+/g) ?? ["team"];
  return `${words.join("-").slice(0, 40)}_${sha256(JSON.stringify(team)).slice(0, 16)}`;
}

/** Undefined for a team that is not on the month's statement. */
export function documentsFor(index: DocumentIndex, audience: Audience): DocumentSet | undefined {
  return audience.kind === "team" ? index.teams.find(({ team }) => team === audience.team) : index[audience.kind];
}

export function keysOf(index: DocumentIndex): string[] {
  const sets = [index.finance, index.platform, index.rules, ...index.teams];
  const documents = sets.flatMap(({ page, pdf, csv }) => [page, ...(pdf === null ? [] : [pdf]), ...csv]);
  return [index.statement, ...documents, ...index.ledger, ...index.focus];
}

export function teamFolder(statement: Pick<Statement, "month" | "status">, team: string): string {
  return `${documentsFolder(statement)}teams/${teamSlug(team)}/`;
}
