import { expect, test } from "vitest";
import { Fleet } from "../support/fleet.js";
import { published } from "./months.js";

const teams = Object.fromEntries(["alpha", "bravo"].map((name) => [name, { email: `${name}@example.com` }]));

/** At $10 a GPU-hour, alpha's run fails on its second day, bravo's is evicted, and charlie's exports give no outcome. */
function month() {
  const sweep = { workload: "Job/sweep", user: "user-a", queue: "batch", cards: 3 };
  return new Fleet({ teams })
    .node("n", { cost: 80, hours: [23, 24], unavailable_gpus: 1 })
    .pod("alpha", "n", { ...sweep, hours: [23] })
    .pod("alpha", "n", { ...sweep, hours: [24], outcome: "failed" })
    .pod("bravo", "n", { workload: "Job/secret", user: "user-b", hours: [23], outcome: "evicted" })
    .pod("charlie", "n", { hours: [24] });
}

test("the documents tell each reader what unfinished work cost, and a team only its own", async () => {
  const { page, raw, team, index, mailTo } = await published(month(), { all: true });
  for (const text of [await page(index.finance), await page(index.platform)]) {
    expect(text).toContain("Work that did not finish cost $70.00: $60.00 failed, $10.00 evicted.");
    expect(text).toContain("Job/sweep prod/alpha-ns | alpha | Failed | 6 | $60.00");
    expect(text).toContain("charlie No outcome reported | – | – | – | –");
  }
  const own = await page(team("alpha"));
  expect(own).toMatch(/user-a \| 6 \| – \| \$60.00.*batch \| 6/);
  for (const text of [own, Object.values(await mailTo({ kind: "team", team: "alpha" })).join()]) {
    expect(text).toContain("Work that did not finish cost $60.00, all of it failed.");
    expect(text).not.toMatch(/secret|user-b|bravo/);
  }
  expect(await page(team("charlie"))).toContain("Its cost is not known");
  expect((await raw(team("alpha").csv[0])).match(/,user-a,batch,failed,/g)).toHaveLength(2);
  // Newer kinds have the last columns, so the others keep their places.
  expect(await raw(index.finance.csv[0])).toMatch(
    /,previous_total,unavailable,hosted\r?\n.*,platform,[^\n]*,20.00,0\.00\r?\n/s,
  );
});
