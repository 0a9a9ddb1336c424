import { seededRandom } from "../lib/cli/demo/random.js";
import { total } from "../lib/core/collections.js";
import { DAY, HOUR, HOURS_OF_DAY, startOf } from "../lib/core/time.js";
import type { AlertInputs } from "../lib/domain/alerts/alert.js";
import { emptyHistory, HISTORY_DAYS } from "../lib/domain/alerts/history/cluster.js";
import type { DayUse } from "../lib/domain/alerts/history/days.js";
import { addToProfiles, type HourlyProfiles, profileKey } from "../lib/domain/alerts/history/hourly-profiles.js";
import { type NodeClass, nodeClassKey } from "../lib/domain/alerts/history/node-class.js";
import { Prices } from "../lib/domain/alerts/prices.js";
import { costAnomaly } from "../lib/domain/alerts/rules/cost-anomaly.js";
import { parsePolicy } from "../lib/domain/policy/parse.js";

/** One day of one team, and what the rule made of it. */
export interface Trial {
  /** How many times its cost the planted spike made it; 1 if there is none. */
  readonly spike: number;
  readonly noise: number;
  /** How many days the team had run before. */
  readonly age: number;
  readonly hoursExported: number;
  readonly fired: boolean;
}

interface TeamDay extends Omit<Trial, "fired"> {
  readonly hourly: readonly { readonly hour: number; readonly gpuSeconds: number }[];
  readonly use: DayUse;
}

const JUDGED_DAYS = 60;
const START = startOf("2026-01-05");
/** At a dollar a GPU-hour, GPU-hours are dollars. */
const POLICY = parsePolicy("rateCards: [{ gpuHour: 1 }]");
const SHAPE: NodeClass = {
  cluster: "c",
  pool: "p",
  instanceType: null,
  model: null,
  cards: 8,
  ec2: false,
  kwh: 0,
  seen: 0,
};

/** Runs the rule on each day of each team, as a watch would the morning after. */
export function anomalyTrials(teams: number, seed: number): Trial[] {
  const random = seededRandom(seed);
  return Array.from({ length: teams }, () => {
    const days = historyOf(random);
    const rhythms: HourlyProfiles = {};
    return days.flatMap((day, index): Trial[] => {
      for (const { hour, gpuSeconds } of day.hourly) {
        addToProfiles(rhythms, day.use.start + hour * HOUR, [[profileKey("team", "t"), gpuSeconds]]);
      }
      if (index < HISTORY_DAYS || day.age < 0) return [];
      const known = days.slice(index + 1 - HISTORY_DAYS, index + 1).flatMap(({ use }) => (use.hours ? [use] : []));
      return [{ ...day, fired: costAnomaly(evidenceOf(known, rhythms, day.use.start + DAY)).firing.length > 0 }];
    });
  }).flat();
}

/**
 * A team costs $300 to $20,000 a day, grows by −0.5% to 2% a day, and has log-normal noise of 5% to 20%. A third
 * are flat over the week, a third fall to 30–70% at weekends, and a third cost 2 to 4 times as much on one weekday.
 * Half use 1 to 5 times as much by day as by night, and a quarter are new.
 * One day in 25 lacks 1 to 24 hours of exports, and one in 50 has a spike of 2 to 5 times.
 */
function historyOf(random: () => number): TeamDay[] {
  const between = (low: number, high: number): number => low + random() * (high - low);
  const scaleBetween = (low: number, high: number): number => Math.exp(between(Math.log(low), Math.log(high)));
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const [base, growth, noise] = [scaleBetween(300, 20_000), between(-0.005, 0.02), between(0.05, 0.2)];
  const [style, weekend, peak, peakDay] = [random(), between(0.3, 0.7), between(2, 4), Math.floor(between(0, 7))];
  const rhythm = (weekday: number): number =>
    style < 1 / 3 ? 1 : style < 2 / 3 ? (weekday >= 5 ? weekend : 1) : weekday === peakDay ? peak : 1;
  const byDay = random() < 0.5 ? between(1, 5) : 1;
  const shareOf = (hour: number): number => (hour >= 8 && hour < 20 ? byDay : 1) / (12 * byDay + 12);
  const first = random() < 0.25 ? Math.floor(between(HISTORY_DAYS - 14, HISTORY_DAYS + 30)) : 0;

  return Array.from({ length: HISTORY_DAYS + JUDGED_DAYS }, (_, index) => {
    const spike = random() < 0.02 ? scaleBetween(2, 5) : 1;
    const hoursExported = random() < 0.04 ? Math.floor(between(0, 24)) : 24;
    const dollars = base * (1 + growth) ** index * rhythm(index % 7) * Math.exp(noise * normal()) * spike;
    const resumesAt = Math.floor(between(0, 24));
    const hourly = HOURS_OF_DAY.filter((hour) => (hour + 24 - resumesAt) % 24 < hoursExported).map((hour) => {
      return { hour, gpuSeconds: index < first ? 0 : dollars * HOUR * shareOf(hour) };
    });
    const [gpuSeconds, hours] = [total(hourly, (each) => each.gpuSeconds), total(hourly, ({ hour }) => 2 ** hour)];
    const held = { team: "t", shape: nodeClassKey(SHAPE), gpuSeconds, readSeconds: 0, usedSeconds: 0, idleSeconds: 0 };
    const teams: DayUse["teams"] = gpuSeconds > 0 ? { t: held } : {};
    const use = { start: START + index * DAY, hours, capacity: {}, teams, workloads: {} };
    return { spike, noise, age: index - first, hoursExported, hourly, use };
  });
}

function evidenceOf(days: DayUse[], rhythms: HourlyProfiles, now: number): AlertInputs {
  const clusters = [{ ...emptyHistory("c"), through: now, shapes: { [nodeClassKey(SHAPE)]: SHAPE }, days, rhythms }];
  const prices = new Prices(clusters, [], POLICY, now);
  return {
    now,
    policy: POLICY,
    clusters,
    prices,
    bill: null,
    statements: [],
    members: [],
    startedAt: START,
    expectedClusters: [],
  };
}
