import { groupBy } from "../../core/collections.js";
import type { LedgerLine } from "../../domain/ledger/line.js";
import { outcomeOf } from "../../domain/ledger/outcomes.js";
import { FocusExport } from "../../render/tables/focus.js";
import { asSeenByTeam, LEDGER_HEADER, ledgerRow } from "../../render/tables/ledger-csv.js";
import { documentKeys } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readOutcomes } from "../../store/outcomes.js";
import { readLedger } from "../../store/parquet.js";
import { RELATED } from "../../store/schemas/day.js";
import type { Run } from "../../store/schemas/run.js";
import { CsvParts, PART_LIMITS, type PartLimits } from "./csv-parts.js";

/** The store keys of each table's parts. */
export interface LedgerTables {
  readonly ledger: string[];
  readonly focus: string[];
  readonly teams: ReadonlyMap<string, string[]>;
}

/** Writes the whole ledger, each team's lines and the FOCUS export, in one pass over the month's days. */
export async function writeLedgerTables(
  store: ObjectStore,
  run: Run,
  limits: PartLimits = PART_LIMITS,
): Promise<LedgerTables> {
  const { statement } = run;
  const keys = documentKeys(statement);
  const parts = (stem: string, header: string): CsvParts => new CsvParts(store, stem, header, limits);
  const focusExport = new FocusExport(statement, run.policy);
  const ledger = parts(keys.ledger, LEDGER_HEADER);
  const focus = parts(keys.focus, focusExport.header);
  const teams = new Map(statement.teams.map(({ name }) => [name, parts(keys.teamLines(name), LEDGER_HEADER)]));

  const add = async (lines: readonly LedgerLine[], focusRows: readonly string[]): Promise<void> => {
    const rows = lines.map((line) => ({ line, text: ledgerRow(line) }));
    const ownText = ({ line, text }: (typeof rows)[number]): string => {
      const seen = asSeenByTeam(line);
      return seen === line ? text : ledgerRow(seen);
    };
    const byTeam = [...groupBy(rows, ({ line }) => line.team)];
    await Promise.all([
      focus.add(focusRows),
      ledger.add(rows.map(({ text }) => text)),
      ...byTeam.map(([team, some]) => teams.get(team)?.add(some.map(ownText))),
    ]);
  };
  const outcomes = await readOutcomes(store, run.days);
  for (const day of run.days) {
    const related = await RELATED.read(store, day.related);
    for await (const lines of readLedger(store, day.ledger)) {
      for (const line of lines) line.outcome = outcomeOf(line, outcomes);
      await add(lines, focusExport.hourly(lines, related));
    }
  }
  for await (const lines of readLedger(store, run.transfers)) await add(lines, focusExport.transfers(lines));

  const teamKeys = new Map<string, string[]>();
  for (const [team, table] of teams) teamKeys.set(team, await table.finish());
  return { ledger: await ledger.finish(), focus: await focus.finish(), teams: teamKeys };
}
