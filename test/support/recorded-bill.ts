import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openDuckDbBill } from "../../lib/adapters/local/duckdb-bill.js";
import { allRows, type ReportEngine } from "../../lib/adapters/sql/aws-source.js";
import { sha256 } from "../../lib/core/hash.js";

/** By report and question. DuckDB takes a tenth of a second to plan a query, however small the report. */
const answers = new Map();

/** A CSV report that DuckDB is asked each question of only once, by whichever test comes first. */
export function recordedBill(csv: string): ReportEngine {
  const version = sha256(csv);
  const once = (question, ask) => {
    const key = JSON.stringify([version, question]);
    if (!answers.has(key)) answers.set(key, withDuckDb(csv, ask));
    return answers.get(key);
  };
  return {
    place: "the report",
    version: async () => version,
    months: () => once("months", (bill) => bill.months()),
    async *query(name, scope) {
      yield* await once([name, scope], (bill) => allRows(bill.query(name, scope)));
    },
  };
}

async function withDuckDb(csv: string, ask) {
  const folder = mkdtempSync(join(tmpdir(), "gpuledger-test-"));
  writeFileSync(join(folder, "report.csv"), csv);
  const bill = await openDuckDbBill(folder);
  try {
    return await ask(bill);
  } finally {
    await bill.close();
    rmSync(folder, { recursive: true });
  }
}
