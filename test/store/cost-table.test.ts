import { expect, test } from "vitest";
import { CostSums } from "../../lib/domain/costs/sums.js";
import { costTable, FIELDS, MAIN_QUANTITIES } from "../../lib/domain/costs/table.js";
import { decodeCostTable, encodeCostTable } from "../../lib/store/schemas/cost-table.js";

const rowsIn = (table) => new CostSums(FIELDS).addTable(table).rows;

function sample() {
  const sums = new CostSums(FIELDS);
  for (const [index, team] of ["two\nlines", 'Größe "α"', null].entries()) {
    const row = sums.of({ day: "2026-10-01", team });
    row.cost = -(2n ** 60n) + BigInt(index);
    Object.assign(row.use, { gpuSeconds: 10 + index / 3, smSeconds: 7 });
  }
  return sums.rows;
}

test("a stored table of costs reads back exactly, whatever its names hold and wherever its bytes lie", () => {
  const shifted = Buffer.concat([Buffer.from("\n"), encodeCostTable(costTable(sample()))]).subarray(1);
  expect(rowsIn(decodeCostTable(shifted, "here"))).toEqual(sample());
  expect(rowsIn(decodeCostTable(encodeCostTable(costTable([])), "here"))).toEqual([]);
});

test.each([[[0]], [[2047, 2048]], [[1, 4999]], [[4096]], [undefined]])(
  "rows %j of a stored table of several blocks are those that were written",
  (indexes) => {
    const sums = new CostSums(FIELDS);
    for (let index = 0; index < 5000; index++) {
      const row = sums.of({ workload: `Job/${index}` });
      row.cost = BigInt(index + 1);
      row.use.usedSeconds = index + 0.5;
    }
    const table = decodeCostTable(encodeCostTable(costTable(sums.rows)), "here");
    const { rows } = new CostSums(FIELDS).addTable(table, undefined, undefined, indexes);
    expect(rows).toEqual(indexes?.map((index) => sums.rows[index]) ?? sums.rows);
  },
);

test("a table that is stored with card time alone keeps its costs", () => {
  const table = decodeCostTable(encodeCostTable(costTable(sample()), MAIN_QUANTITIES), "here");
  expect(rowsIn(table)).toEqual(sample().map((row) => ({ ...row, use: { ...row.use, smSeconds: 0 } })));
});

test.each([
  ['{"format":2}\n', "here has format 2, which a newer gpuledger wrote. Upgrade to read it."],
  ['{"format":1}\n', "here is damaged (length"],
  ["", "here is damaged"],
])("a table that starts with %j is refused", (text, message) => {
  expect(() => decodeCostTable(Buffer.from(text), "here")).toThrow(message);
});
