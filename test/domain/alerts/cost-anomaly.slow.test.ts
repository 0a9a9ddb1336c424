import { describe, expect, test } from "vitest";
import { anomalyTrials } from "../../../bench/anomaly-histories.js";

describe("cost-anomaly", () => {
  test("catches 95% of planted spikes that are new highs, with at most one false alarm in 100 team-days", () => {
    const trials = anomalyTrials(1000, 1);
    const fired = (some) => some.filter((trial) => trial.fired).length / some.length;
    expect(fired(trials.filter(({ spike, isNewHigh }) => spike > 1 && isNewHigh))).toBeGreaterThanOrEqual(0.95);
    expect(fired(trials.filter(({ spike }) => spike === 1))).toBeLessThanOrEqual(0.01);
  });
});
