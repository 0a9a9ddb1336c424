import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openDuckDbBill } from "../../lib/adapters/local/duckdb-bill.js";
import { allRows, type ReportEngine } from "../../lib/adapters/sql/aws-source.js";
import { sha256 } from "../../lib/core/hash.js";

/** A CSV report that DuckDB is asked each question of only once. */
export function recordedBill(csv: string): ReportEngine {
  const answers = new Map();
  const ask = async (question) => {
    const folder = mkdtempSync(join(tmpdir(), "gpuledger-test-"));
    writeFileSync(join(folder, "report.csv"), csv);
    const bill = await openDuckDbBill(folder);
    try {
      return await question(bill);
    } finally {
      await bill.close();
      rmSync(folder, { recursive: true });
    }
  };
  return {
    place: "the report",
    version: async () => sha256(csv),
    months: () => ask((bill) => bill.months()),
    async *query(name, scope) {
      const key = JSON.stringify([name, scope]);
      if (!answers.has(key))
        answers.set(
          key,
          ask((bill) => allRows(bill.query(name, scope))),
        );
      yield* await answers.get(key);
    },
  };
}
