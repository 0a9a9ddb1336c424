import { groupBy } from "../../core/collections.js";
import type { Money } from "../../core/money.js";
import type { Month } from "../../core/time.js";
import { TeamCosts } from "../../domain/statement/books.js";
import type { Statement } from "../../domain/statement/statement.js";
import { RECEIPT } from "../../store/documents.js";
import { ChangedFile, type FileRef, getFile, MissingFile, UnreadableFile } from "../../store/files.js";
import { manifestKey, receiptKey, restatementKey, runsPrefix } from "../../store/layout.js";
import { notReconciled } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readLedger } from "../../store/parquet.js";
import { type CurrentRun, currentRun, filesOf, keyOfLink, ledgerKeys, restatedRun } from "../../store/runs.js";
import { SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";
import { areEqual, differences } from "./verify-sums.js";

export interface Problem {
  readonly code: "unreadable" | "manifest" | "missing-file" | "changed-file" | "wrong-sum" | "close-unfinished";
  /** A path or an `s3://` URL. */
  readonly file: string;
  /** A whole sentence, which names the file. */
  readonly message: string;
}

export interface Verification {
  readonly format: 1;
  readonly month: Month;
  readonly ok: boolean;
  /** Null when the statement itself cannot be read. */
  readonly status: Statement["status"] | null;
  readonly total: Money | null;
  /** What the lines add up to; null when some cannot be read. */
  readonly ledgerTotal: Money | null;
  readonly lines: number;
  /** How many were checked against their hashes. */
  readonly files: number;
  /** Whether a later reconcile of the closed month was checked too. */
  readonly restated: boolean;
  readonly problems: readonly Problem[];
}

const ATTEMPTS = 3;

/** Checks a month's manifest, every hash and every sum, holding one file at a time. It writes nothing. */
export async function verify(store: ObjectStore, month: Month): Promise<Verification> {
  const pointers = async (): Promise<string> =>
    (await Promise.all([manifestKey(month), restatementKey(month)].map((key) => store.get(key))))
      .map((object) => object?.etag)
      .join();
  for (let attempt = 1; ; attempt++) {
    const before = await pointers();
    const verification = await new Verifier(store, month).verify();
    // Later commits remove an open month's earlier files, which is no damage.
    if (verification.ok || attempt === ATTEMPTS || (await pointers()) === before) return verification;
  }
}

class Verifier {
  readonly #problems: Problem[] = [];
  /** A restatement shares the days that have not changed. */
  readonly #checked = new Set<string>();

  constructor(
    private readonly store: ObjectStore,
    private readonly month: Month,
  ) {}

  async verify(): Promise<Verification> {
    const { store, month } = this;
    const current = await this.#open(currentRun(store, month));
    if (!current && this.#problems.length === 0) {
      const why = `${await notReconciled(store, month)} Reconcile it; or if it once was, restore this file.`;
      this.#report("missing-file", manifestKey(month), `is missing. ${why}`);
    }
    const ledger = current && (await this.#run(manifestKey(month), current));
    const statement = current?.run.statement;
    const restated = statement?.status === "closed" ? await this.#open(restatedRun(store, month)) : undefined;
    if (restated) await this.#run(restatementKey(month), restated);
    if (statement?.status === "closed") await this.#documents();
    return {
      format: 1,
      month,
      ok: this.#problems.length === 0,
      status: statement?.status ?? null,
      total: statement?.total ?? null,
      ledgerTotal: ledger?.sums.total ?? null,
      lines: ledger?.lines ?? 0,
      files: this.#checked.size,
      restated: restated !== undefined,
      problems: this.#problems,
    };
  }

  async #run(pointer: string, { run, key, links, etag, isAstray }: CurrentRun): Promise<Added | undefined> {
    this.#checked.add(key);
    const mend = "The month stays closed, and `gpuledger close` writes it again.";
    if (etag === null) this.#report("missing-file", pointer, `is missing. ${mend}`);
    else if (isAstray) this.#report("manifest", pointer, `does not name the closed run. ${mend}`);
    else this.#manifest(pointer, run, links);
    const ledger = { sums: new TeamCosts(), lines: 0 };
    let isWhole = true;
    for (const day of run.days) if (!(await this.#day(day, ledger))) isWhole = false;
    if (!(await this.#addLines(run.transfers, [ledger]))) isWhole = false;
    for (const file of filesOf(run))
      if (!this.#checked.has(file.key)) await this.#read(file, () => getFile(this.store, file));
    if (!isWhole) return undefined;
    for (const difference of differences(run.statement, ledger.sums)) {
      this.#report("wrong-sum", key, `holds a statement in which ${difference}.`);
    }
    return ledger;
  }

  /** Athena adds up whatever the manifest lists, as often as it is listed. */
  #manifest(pointer: string, run: Run, links: readonly string[]): void {
    const expected = new Set(ledgerKeys(run));
    const found = groupBy(links, (link) => keyOfLink(link, run.month));
    for (const key of expected) if (!found.has(key)) this.#report("manifest", pointer, `does not list ${key}.`);
    for (const [key, { length }] of found) {
      if (!expected.has(key)) this.#report("manifest", pointer, `lists ${key}, which is no part of the ledger.`);
      else if (length > 1) this.#report("manifest", pointer, `lists ${key} ${length} times.`);
    }
    // gpuledger reads a moved store by its keys, but Athena follows the whole URLs.
    const { linkPrefix } = this.store;
    const stray = links.find((line) => line.includes(runsPrefix(run.month)) && !line.startsWith(linkPrefix));
    if (stray) this.#report("manifest", pointer, `lists ${stray}, which is not under ${linkPrefix}.`);
  }

  /** False if the day's lines cannot be read. */
  async #day({ ledger, summary, lines }: DayFiles, month: Added): Promise<boolean> {
    const day = { sums: new TeamCosts(), lines: 0 };
    const isRead = await this.#addLines(ledger, [day, month]);
    const cells = (await this.#read(summary, () => SUMMARY.read(this.store, summary)))?.cells;
    if (isRead && cells && (day.lines !== lines || !areEqual(day.sums, new TeamCosts().add(cells)))) {
      this.#report("wrong-sum", ledger.key, "does not add up to its day's summary, from which the statement was made.");
    }
    return isRead;
  }

  async #addLines(file: FileRef, totals: readonly Added[]): Promise<boolean> {
    const isRead = await this.#read(file, async () => {
      for await (const lines of readLedger(this.store, file, ["team", "kind", "cost"])) {
        for (const added of totals) {
          added.sums.add(lines);
          added.lines += lines.length;
        }
      }
      return true;
    });
    return isRead ?? false;
  }

  async #documents(): Promise<void> {
    const { store, month } = this;
    const before = this.#problems.length;
    const receipt = await this.#open(RECEIPT.find(store, receiptKey(month)));
    if (!receipt && this.#problems.length === before) {
      this.#report("close-unfinished", receiptKey(month), "is missing: the close did not finish. Run it again.");
    }
    for (const document of receipt?.value.documents ?? []) await this.#read(document, () => getFile(store, document));
  }

  /** Reads a file that has a hash, and reports what is wrong with it only once. */
  async #read<T>({ key }: FileRef, read: () => Promise<T>): Promise<T | undefined> {
    const isNew = !this.#checked.has(key);
    this.#checked.add(key);
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      if (isNew)
        this.#report(error instanceof MissingFile ? "missing-file" : problemCode(error), key, `${error.problem}.`);
      return undefined;
    }
  }

  /** A store that cannot be reached is an error, and says nothing about the month. */
  async #open<T>(reading: Promise<T>): Promise<T | undefined> {
    try {
      return await reading;
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      this.#problems.push({ code: problemCode(error), file: error.place, message: error.message });
      return undefined;
    }
  }

  #report(code: Problem["code"], key: string, predicate: string): void {
    const file = this.store.locate(key);
    this.#problems.push({ code, file, message: `${file} ${predicate}` });
  }
}

interface Added {
  readonly sums: TeamCosts;
  lines: number;
}

function problemCode(error: UnreadableFile): Problem["code"] {
  return error instanceof ChangedFile ? "changed-file" : "unreadable";
}
