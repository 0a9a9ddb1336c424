import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { range } from "d3-array";
import { expect, test } from "vitest";
import { FolderStore } from "../../lib/adapters/local/folder-store.js";
import { sha256 } from "../../lib/core/hash.js";
import { HOUR, startOf } from "../../lib/core/time.js";
import { costOnly } from "../../lib/domain/bill/costs.js";
import { ledgerLine, NO_ORIGIN } from "../../lib/domain/ledger/line.js";
import { LedgerWriter, readLedger } from "../../lib/store/parquet.js";
import { scratchFolder } from "../support/fleet.js";

const MIDNIGHT = startOf("2026-10");

/** Columns with one value, with a few, with one for each line, with gaps, and with none. */
function linesOfHour(hour, count) {
  return range(count).map((index) => ({
    ...ledgerLine(
      MIDNIGHT + hour * HOUR,
      ["ads", "検索", ""][index % 3],
      "gpu",
      costOnly(BigInt(index - 2)),
      NO_ORIGIN,
    ),
    listCost: 10n ** 18n - 1n,
    pod: index % 100 < 20 ? null : `pod-${hour}-${index}`,
    utilization: index % 2 === 0 ? null : index / 7,
    podStart: index === 1 ? MIDNIGHT + 90 : null,
  }));
}

test.each([
  ["no lines", [], []],
  ["one line", [1], [1]],
  ["an empty hour, and hours that fill several groups", [0, 70_000, 15_000, 6000, 9], [70_000, 21_000, 9]],
])("a ledger of %s reads back as written, also in DuckDB", async (_, counts, groupSizes) => {
  const hours = counts.map((count, hour) => linesOfHour(hour, count));
  const writer = new LedgerWriter();
  for (const lines of hours) writer.add(lines);
  const [bytes, folder] = [writer.finish(), scratchFolder()];
  const store = new FolderStore(folder);
  await store.put("day.parquet", bytes);

  const groups = [];
  for await (const lines of readLedger(store, { key: "day.parquet", sha256: sha256(bytes) })) groups.push(lines);
  expect(groups.map(({ length }) => length)).toEqual(groupSizes);
  const textOf = (lines) => lines.map((line) => Object.values(line).map(String).join()).join("\n");
  expect(textOf(groups.flat()) === textOf(hours.flat())).toBe(true);

  const connection = await (await DuckDBInstance.create(":memory:")).connect();
  const sql = `SELECT epoch(hour), team, cost, list_cost, pod, utilization, epoch(pod_start), tokens, model FROM read_parquet($1)`;
  const rows = (await connection.runAndReadAll(sql, [join(folder, "day.parquet")])).getRows();
  connection.closeSync();
  const read = rows.map((row) => row.map((cell) => cell?.value ?? cell));
  const written = hours.flat().map((line) => {
    const { hour, team, cost, listCost, pod, utilization, podStart } = line;
    return [hour, team, cost, listCost, pod, utilization, podStart, null, null];
  });
  expect(textOf(read) === textOf(written)).toBe(true);
});
