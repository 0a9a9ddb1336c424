import fc from "fast-check";
import { expect, test } from "vitest";
import { overlapFinder } from "../../lib/core/overlaps.js";
import { Readings } from "../../lib/domain/usage/readings.js";

const interval = fc
  .tuple(fc.nat(70), fc.integer({ min: 1, max: 70 }))
  .map(([start, length]) => ({ start, end: start + length }));

test("the finder gives just the intervals that overlap", () => {
  fc.assert(
    fc.property(fc.array(interval), interval, (all, other) => {
      const overlapping = all.filter(({ start, end }) => start < other.end && other.start < end);
      expect(new Set(overlapFinder(all)(other))).toEqual(new Set(overlapping));
    }),
    { seed: 1 },
  );
});

test("a pod among many of its name has only its own readings, each once", () => {
  const row = (start, more = {}) => ({
    start,
    end: start + 10,
    pod: "p",
    namespace: "a",
    node: "n",
    uuid: "u",
    migId: null,
    gpuUtil: 50,
    ...more,
  });
  const others = Array.from({ length: 100 }, (_, index) => row(index * 10));
  const [anywhere, elsewhere] = [
    row(50, { namespace: null, node: "old", uuid: "v" }),
    [row(50, { node: "m" }), row(50, { namespace: "b" })],
  ];
  const readings = new Readings([...others, row(50), anywhere, ...elsewhere], new Set(["n", "m"]));
  expect(readings.rowsOf({ pod: "p", namespace: "a", node: "n", start: 55, end: 65 })).toEqual([
    row(50),
    row(60),
    anywhere,
  ]);
});
