// Writes the whole ledger, each team's lines and the FOCUS export as CSV, in two steps whose parts can run side by side.
// Each batch of days is first drafted: its rows are written out and compressed. Each group of tables is then joined
// from the drafts of all batches.

import { range } from "d3-array";
import { at, mapLimited, present, sortedGroups, total } from "../../core/collections.js";
import type { LedgerLine } from "../../domain/ledger/line.js";
import { outcomeOf } from "../../domain/ledger/outcomes.js";
import { type FocusCharge, FocusExport } from "../../render/tables/focus.js";
import { asSeenByTeam, LEDGER_CELLS, LEDGER_HEADER } from "../../render/tables/ledger-csv.js";
import { bySeries, rowsOf } from "../../render/tables/line-rows.js";
import { draftKey, readDraft } from "../../store/drafts.js";
import type { FileRef } from "../../store/files.js";
import { documentKeys } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readOutcomes } from "../../store/outcomes.js";
import { readLedger } from "../../store/parquet.js";
import { inBatches } from "../../store/runs.js";
import { RELATED } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";
import { CsvParts } from "./csv-parts.js";
import { DraftWriter } from "./draft-writer.js";
import { SIZES } from "./sizes.js";

/** At least one, since the last also has the month's transfers. */
export function batchesOf({ days }: Run): DayFiles[][] {
  return inBatches(days, SIZES.linesABatch);
}

/** The ledger alone, the FOCUS export alone, and then groups of the teams' tables. */
export function tableGroupsOf({ statement, days }: Run): string[][] {
  const keys = documentKeys(statement);
  const teams = statement.teams.map(({ name }) => keys.teamLines(name));
  const needed = Math.max(teams.length / SIZES.teamsAGroup, total(days, ({ lines }) => lines) / SIZES.linesAGroup);
  const count = Math.min(teams.length, Math.ceil(needed));
  return [
    [keys.ledger],
    [keys.focus],
    ...range(count).map((group) => teams.filter((_, team) => team % count === group)),
  ];
}

const draftsOfGroup = (run: Run, group: number): string => draftKey(run, `tables-${group}/`);

export async function draftLines(store: ObjectStore, run: Run, batch: number): Promise<void> {
  const { statement, policy } = run;
  const [keys, batches, groups] = [documentKeys(statement), batchesOf(run), tableGroupsOf(run)];
  const drafts = new DraftWriter(store, groups, (group) => `${draftsOfGroup(run, group)}${batch}`);
  const teamTables = new Map(statement.teams.map(({ name }) => [name, keys.teamLines(name)]));
  const focusExport = new FocusExport(statement, policy);

  const outcomes = await readOutcomes(store, run.days, at(batches, batch));
  const write = async (charges: readonly FocusCharge[]): Promise<void> => {
    for (const [team, own] of sortedGroups(charges, ({ line }) => line.team)) {
      const series = bySeries(own);
      for (const some of series) {
        const outcome = outcomeOf(at(some, 0).line, outcomes);
        for (const { line } of some) line.outcome = outcome;
      }
      drafts.add([keys.focus], rowsOf(focusExport.cells, series));
      const teamTable = present([teamTables.get(team)]);
      const seesAll = own.every(({ line }) => asSeenByTeam(line) === line);
      drafts.add([keys.ledger, ...(seesAll ? teamTable : [])], rowsOf(LEDGER_CELLS, series));
      if (seesAll) continue;
      const seen = own.map(({ line }) => ({ line: asSeenByTeam(line) }));
      drafts.add(teamTable, rowsOf(LEDGER_CELLS, bySeries(seen)));
    }
    await drafts.putLarge();
  };
  const draft = async (file: FileRef, chargesOf: (lines: LedgerLine[]) => FocusCharge[]): Promise<void> => {
    const waiting: FocusCharge[][] = [];
    for await (const lines of readLedger(store, file)) {
      waiting.push(chargesOf(lines));
      if (total(waiting, ({ length }) => length) >= SIZES.linesSorted) await write(waiting.splice(0).flat());
    }
    await write(waiting.flat());
  };
  for (const day of at(batches, batch)) {
    const related = await RELATED.read(store, day.related);
    await draft(day.ledger, (lines) => focusExport.hourly(lines, related));
  }
  if (batch === batches.length - 1) await draft(run.transfers, (lines) => focusExport.transfers(lines));
  await drafts.finish();
}

/** @param drafts Those of all batches, in order. */
export async function joinTables(
  store: ObjectStore,
  run: Run,
  group: number,
  drafts: readonly FileRef[],
): Promise<void> {
  const { ledger, focus } = documentKeys(run.statement);
  const headerOf = (table: string): string =>
    table === focus ? new FocusExport(run.statement, run.policy).header : LEDGER_HEADER;
  const tables = new Map(
    at(tableGroupsOf(run), group).map((table) => [table, new CsvParts(store, table, headerOf(table))]),
  );
  for (const draft of drafts.filter(({ key }) => key.startsWith(draftsOfGroup(run, group)))) {
    for (const rows of await readDraft(store, draft)) await tables.get(rows.table)?.add(rows);
  }
  // One table is unpacked while the one before it is stored.
  await mapLimited([...tables], 2, ([table, parts]) => parts.finish(table !== ledger && table !== focus));
}
