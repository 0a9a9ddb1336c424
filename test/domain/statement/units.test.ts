import { expect, test } from "vitest";
import { unitsOf } from "../../../lib/domain/statement/units.js";
import { unitsText } from "../../../lib/pipeline/reconcile/units.js";
import { charges, Fleet } from "../../support/fleet.js";
import { statementOf } from "../../support/rules.js";

const [FIRST, SECOND] = ["2026-10-01,api,search,requests,300", "2026-10-02,api,search,requests,500"];

test.each([
  ["a sorted copy counts once", [SECOND, FIRST], { quantity: 800 }],
  ["so does one that a spreadsheet has respelt", ["1 Oct 2026,API,Search,requests,300.0", SECOND], { quantity: 800 }],
  ["other rows add up", ["2026-10-03,api,search,requests,300"], { quantity: 1100 }],
  ["a partial copy adds up too, and is marked", [FIRST], { quantity: 1100, repeated: true }],
])("of two units files, %s", (_, rows, expected) => {
  const files = [[FIRST, SECOND], rows].map((some) => ({
    place: "",
    text: ["date,product,team,metric,quantity", ...some].join("\n"),
  }));
  expect(unitsOf(files, "2026-10", String)).toEqual([
    { product: "api", team: "search", metric: "requests", ...expected },
  ]);
});

test("a gzipped units file with no bytes is refused", () => {
  expect(() => unitsText(new Uint8Array(), "units.csv.gz")).toThrow("units.csv.gz: the file has no bytes");
});

test.each([
  ["named", { by: "even", among: ["db", "search"] }],
  ["in the units", { by: "requests" }],
])("a shared service that is a consumer %s of a later rule is emptied after it", async (_, rule) => {
  const shared = [
    { team: "db", by: "even", among: ["search"] },
    { team: "gateway", ...rule },
  ];
  const fleet = new Fleet({ shared }).node("n", { cost: 80 });
  fleet.pod("db", "n", { cards: 2 }).pod("gateway", "n", { cards: 4 }).pod("search", "n", { cards: 2 });
  fleet.units = ["db", "search"].map((team) => ["2026-10-01", "gateway", team, "requests", 1]);
  expect(charges(await statementOf(fleet))).toEqual({
    search: { gpu: 20, shared: 60 },
    db: { gpu: 20, shared: -20 },
    gateway: { gpu: 40, shared: -40 },
  });
});
