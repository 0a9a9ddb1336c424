import { expect, test } from "vitest";
import { Fleet } from "../support/fleet.js";
import { published, twoTeams } from "./months.js";

test("a PDF draws Cyrillic and Greek, and spells out what its font lacks", async () => {
  const fleet = twoTeams({}, { bravo: "検索" }).pod("поиск-δ", "a");
  const { pdf, raw, index, team } = await published(fleet, { all: true });
  const text = (await pdf(index.finance)).join(" ");
  for (const words of ["поиск-δ $10.00", "[U+691C][U+7D22] $200.00", "Unicode code points"]) {
    expect(text).toContain(words);
  }
  expect(await raw(team("検索").csv[0])).toMatch(/^\ufeffhour,.*,検索,/s);
});

test("a PDF loses no row to names of the greatest length", async () => {
  const fleet = new Fleet().node("a", { cost: 80 });
  for (const cards of [1, 2, 4])
    fleet.pod("alpha", "a", { pod: `p${cards}`, cards, workload: `${"検".repeat(1000)}${cards}` });
  const { pdf, team } = await published(fleet, { all: true });
  const text = (await pdf(team("alpha"))).join("").replaceAll(" ", "");
  for (const amount of ["$10.00", "$20.00", "$40.00"]) expect(text).toContain(amount);
  expect(text.match(/691C/g).length).toBeGreaterThan(2900);
});
