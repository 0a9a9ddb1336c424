// Lets tests that run at the same time share each DuckDB query, which costs a tenth of a second however few its rows.
// Their bills go into one report, with a mark before each account, and every answer is divided by those marks.
// The one thing that the SQL sees across accounts is which resources are GPU instances.

import { allRows, type ReportEngine } from "../../lib/adapters/sql/aws-source.js";
import { entry } from "../../lib/core/collections.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { Fleet } from "./fleet.js";
import { recordedBill } from "./recorded-bill.js";
import { wholeRun } from "./whole-run.js";

const ACCOUNT_COLUMN = "line_item_usage_account_id";
const waiting = new Map();
let lastAnswer: Promise<unknown> = Promise.resolve();

async function answer(name, scope, fleets) {
  const together = new Fleet();
  together.rows = fleets.flatMap(({ rows }, mark) =>
    rows.map((row) => ({ ...row, [ACCOUNT_COLUMN]: `${mark}:${row[ACCOUNT_COLUMN]}` })),
  );
  const accounts = scope.accounts?.flatMap((account) => fleets.map((_, mark) => `${mark}:${account}`));
  return allRows(recordedBill(together.csv()).query(name, { ...scope, accounts }));
}

/** Questions are answered one at a time, and each takes in the fleets that asked it while it waited. */
function joined(name, scope) {
  const key = JSON.stringify([name, scope]);
  return entry(waiting, key, () => {
    const fleets = [];
    const rows = lastAnswer.then(async () => {
      await new Promise((resolve) => setTimeout(resolve, 20));
      waiting.delete(key);
      return answer(name, scope, fleets);
    });
    lastAnswer = rows.catch(() => undefined);
    return { fleets, rows };
  });
}

export function sharedReport(fleet): ReportEngine {
  const own = recordedBill(fleet.csv());
  return {
    ...own,
    async *query(name, scope) {
      // Its rows name no account.
      if (name === "edge-hours") return yield* own.query(name, scope);
      const { fleets, rows } = joined(name, scope);
      const mark = `${fleets.push(fleet) - 1}:`;
      for (const row of await rows) {
        if (row.account.startsWith(mark)) yield { ...row, account: row.account.slice(mark.length) };
      }
    },
  };
}

/** The statement of a whole run whose bill the SQL reads, as `statement.json` has it. */
export async function queried(fleet, options = {}) {
  return statementJson((await wholeRun(fleet, { report: sharedReport(fleet), ...options })).run.statement);
}
