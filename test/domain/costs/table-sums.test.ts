import fc from "fast-check";
import { expect, test } from "vitest";
import { CostSums } from "../../../lib/domain/costs/sums.js";
import { costTable, noQuantities } from "../../../lib/domain/costs/table.js";
import { TableSums } from "../../../lib/domain/costs/table-sums.js";

const name = fc.constantFrom("a", "b", "c", null);
const row = fc
  .record({ key: fc.record({ team: name, pool: name, user: name }), cost: fc.bigInt(-9n, 9n), gpuSeconds: fc.nat(3) })
  .map(({ key, cost, gpuSeconds }) => ({ key, cost, use: { ...noQuantities(), gpuSeconds } }));

test("adding tables up gives what adding their rows one by one does", () => {
  fc.assert(
    fc.property(fc.array(fc.array(row)), (tables) => {
      const sums = new TableSums(["team", "pool"]);
      for (const rows of tables) sums.add(costTable(rows));
      const [table, expected] = [sums.finish(), new CostSums(["team", "pool"]).add(tables.flat()).rows];
      expect(table.length).toBe(expected.length);
      expect(new CostSums(["team", "pool"]).addTable(table).rows).toEqual(expected);
    }),
  );
});
