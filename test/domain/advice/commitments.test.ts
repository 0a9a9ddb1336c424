import { describe, expect, it } from "vitest";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { Fleet, G6E, hours, P5 } from "../../support/fleet.js";
import { advise, SAVINGS_PLAN, savings } from "./claims.js";

const SPAN = hours(100);

/** A node at $10 an hour, full whenever it runs. */
function worked(fleet, name, span, { util = 80, ...options } = {}) {
  return fleet
    .node(name, { type: G6E, cost: 10, hours: span, ...options })
    .pod("ml", name, { cards: 4, hours: span, util });
}

describe("a commitment", () => {
  const offered = (commitmentDiscount = 0.25) => new Fleet({ advice: { commitmentDiscount } });
  const replay = async (fleet) => (await advise(fleet)).readiness.commitment.replay;
  /** One node all the time, and a second in so many hours of ten. */
  const twoNodes = (tenths, fleet = offered(), span = SPAN) =>
    worked(
      worked(fleet, "a", span),
      "b",
      span.filter((hour) => hour % 10 < tenths),
    );

  it("covers a node that runs for more of the time than the plan costs", async () => {
    // $18 an hour on demand becomes $15: $3 × 744
    expect(await replay(twoNodes(8))).toMatchObject({
      message: expect.stringContaining("committing $15.00 an hour would have saved $2,232.00 a month"),
      plans: [
        {
          ...{ family: "g6e", region: "us-east-2", hourlyCommitment: "15.00", hourlyCover: "20.00" },
          ...{ monthlySaving: "2232.00", utilization: 0.9, breakEvenUtilization: 0.75, breakEvenMonths: 10 },
        },
      ],
    });
  });

  it("leaves out a node that runs for less, until the discount is deep enough", async () => {
    expect((await replay(twoNodes(7))).plans).toMatchObject([{ hourlyCommitment: "7.50", monthlySaving: "1860.00" }]);
    // $17 an hour becomes $12.
    expect((await replay(twoNodes(7, offered(0.4)))).plans).toMatchObject([
      { hourlyCommitment: "12.00", monthlySaving: "3720.00" },
    ]);
  });

  it("covers nothing that is prepaid, on Spot, empty or idle", async () => {
    const fleet = worked(offered(), "a", SPAN).node("empty", { type: G6E, cost: 10, hours: SPAN });
    worked(fleet, "plan", SPAN, { row: SAVINGS_PLAN });
    worked(fleet, "spot", SPAN, { pool: "spot", row: { usageType: `USE2-SpotUsage:${G6E}` } });
    worked(fleet, "idle", SPAN, { util: 0 });
    expect((await replay(fleet)).plans).toMatchObject([{ hourlyCommitment: "7.50" }]);
  });

  it("covers no work that another pool's empty prepaid node could take", async () => {
    const fleet = twoNodes(10).node("plan", { type: G6E, cost: 10, hours: SPAN, pool: "other", row: SAVINGS_PLAN });
    expect((await replay(fleet)).plans).toMatchObject([{ hourlyCommitment: "7.50" }]);
  });

  it("does not cover demand that has ended", async () => {
    const fleet = worked(worked(offered(), "a", hours(300)), "b", hours(240));
    expect((await replay(fleet)).plans).toMatchObject([{ hourlyCommitment: "7.50" }]);
  });

  it("is an item only once the fleet is ready", async () => {
    expect((await advise(twoNodes(8))).advice).toEqual([]);
    expect(savings(await advise(twoNodes(8, offered(), hours(720))))).toEqual([["savings-plan", 2232]]);
  });

  it("is not worked out without a discount, and says how to give one", async () => {
    expect(await replay(twoNodes(8, new Fleet()))).toEqual({
      discount: null,
      plans: [],
      message: expect.stringMatching(/--commitment-discount.*advice\.commitmentDiscount/),
    });
  });

  it.each(["25", "0", "1", "25%"])("refuses a discount of %s in the policy", (written) => {
    expect(() => parsePolicy(`advice: { commitmentDiscount: ${written} }`)).toThrow("such as 0.25 for 25%");
  });
});

describe("block-ending", () => {
  /** Two instances for ten days, at $30 an hour each. */
  const BLOCK = { id: "cr-0abc", instanceType: P5, instances: 2, fee: 14_400, start: "2026-10-01", end: "2026-10-11" };

  async function warnings(capacityBlocks, podHours = SPAN) {
    const fleet = new Fleet({ capacityBlocks });
    for (const name of ["a", "b"]) fleet.node(name, { cost: 0, hours: SPAN, row: { invoice: "" } });
    const { advice } = await advise(fleet.pod("ml", "a", { cards: 8, hours: podHours, util: 90 }));
    return advice.filter(({ kind }) => kind === "block-ending");
  }

  it("prices the block's work on demand, and not its empty node", async () => {
    const [{ message, evidence, snippet }] = await warnings([BLOCK]);
    expect(message).toBe("Extend the Capacity Block cr-0abc, or move its work: it ends on 2026-10-11 00:00 UTC.");
    // $55.04 × 744, and 2 × $30 × 744
    expect(evidence[1]).toContain("at $55.04 an hour (the list price), that is $40,949.76 a month");
    expect(evidence[2]).toBe("The block costs $44,640.00 a month.");
    expect(snippet.text).toContain("--capacity-reservation-id=cr-0abc");
  });

  it("asks for no extension of a block that nobody uses", async () => {
    expect(await warnings([BLOCK], [])).toMatchObject([{ message: expect.stringMatching(/^Let the Capacity Block/) }]);
  });

  it.each([
    ["ends in over two weeks", [{ ...BLOCK, end: "2026-10-25" }]],
    ["has been extended", [BLOCK, { ...BLOCK, start: "2026-10-11", end: "2026-11-11" }]],
    ["has a successor", [BLOCK, { ...BLOCK, id: "cr-0def", start: "2026-10-11", end: "2026-11-11" }]],
  ])("is silent for a block that %s", async (_, blocks) => {
    expect(await warnings(blocks)).toEqual([]);
  });

  it("warns where the successor is smaller", async () => {
    const smaller = { ...BLOCK, id: "cr-0def", instances: 1, start: "2026-10-11", end: "2026-11-11" };
    expect(await warnings([BLOCK, smaller])).toHaveLength(1);
  });
});
