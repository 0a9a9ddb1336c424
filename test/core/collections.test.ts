import fc from "fast-check";
import { expect, test } from "vitest";
import { TotalsByName } from "../../lib/core/collections.js";

test("names lead to the same total exactly when they are all equal, and totals keep their order", () => {
  const name = fc.constantFrom("a", "b", "", "1", 1, null, undefined);
  fc.assert(
    fc.property(
      fc
        .nat(4)
        .chain((length) => fc.array(fc.array(name, { minLength: length, maxLength: length }), { size: "large" })),
      (lookups) => {
        const totals = new TotalsByName();
        const found = lookups.map((names) => totals.of(names, () => fc.stringify(names)));
        expect(found).toEqual(lookups.map((names) => fc.stringify(names)));
        expect(totals.values).toEqual([...new Set(found)]);
      },
    ),
  );
});
