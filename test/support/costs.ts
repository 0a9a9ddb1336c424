import { startOf } from "../../lib/core/time.js";
import { answerOf, queriesOf, settleQuestion } from "../../lib/domain/costs/answer.js";
import { conditionOf } from "../../lib/domain/costs/dimensions.js";
import { openSummaries, withTables } from "../../lib/pipeline/costs/read.js";
import { costsJson } from "../../lib/render/costs.js";
import { asPrinted } from "./fleet.js";

/** What `costs --json` prints for some stores. `by` is between commas, and `where` a list of `dimension=value`. */
export async function costs(stores, period, by, { where = [], asOf = startOf("2027-06"), ...more } = {}) {
  const summaries = await openSummaries([stores].flat());
  const question = { period, by: by.split(","), where: where.map(conditionOf), compare: false, asOf, ...more };
  const asked = settleQuestion(summaries, question);
  return asPrinted(costsJson(answerOf(await withTables(summaries, queriesOf(asked)), asked), summaries));
}

/** `{ "value value": dollars }` */
export async function dollarsBy(stores, period, by, options = {}) {
  const { rows } = await costs(stores, period, by, options);
  const nameOf = (row) => by.split(",").map((dimension) => String(row[dimension]));
  return Object.fromEntries(rows.map((row) => [nameOf(row).join(" "), Number(row.cost)]));
}
