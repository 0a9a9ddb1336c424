import { max } from "d3-array";
import { seededRandom } from "../lib/cli/demo/random.js";
import { HOURS_OF_DAY } from "../lib/core/time.js";
import { HISTORY_DAYS } from "../lib/domain/alerts/history/cluster.js";
import { type Hours, WatchedTeam } from "./anomaly-team.js";

/** One day of one team, and what the rule made of it. */
export interface Trial {
  /** How many times its cost the planted spike made it; 1 if there is none. */
  readonly spike: number;
  /** Whether it cost more than each of the 34 days before it, exported or not. A first day has none to pass. */
  readonly isNewHigh: boolean;
  readonly noise: number;
  /** How many days the team had run before. */
  readonly age: number;
  readonly hoursExported: number;
  readonly fired: boolean;
}

interface TeamDay extends Omit<Trial, "fired" | "isNewHigh"> {
  readonly dollars: number;
  readonly hourly: Hours;
}

const JUDGED_DAYS = 60;

/** Runs the rule on each day of each team, as a watch would the morning after. */
export function anomalyTrials(teams: number, seed: number): Trial[] {
  const random = seededRandom(seed);
  return Array.from({ length: teams }, () => {
    const [days, team] = [historyOf(random), new WatchedTeam()];
    return days.flatMap(({ dollars, hourly, ...day }, index): Trial[] => {
      const isJudged = index >= HISTORY_DAYS && day.age >= 0;
      const fired = isJudged && team.alertsOn(hourly);
      team.add(hourly);
      const highest = max(days.slice(index + 1 - HISTORY_DAYS, index), (each) => each.dollars) ?? 0;
      return isJudged ? [{ ...day, isNewHigh: day.age > 0 && dollars > highest, fired }] : [];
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
    const usual = index < first ? 0 : base * (1 + growth) ** index * rhythm(index % 7);
    const dollars = usual * Math.exp(noise * normal()) * spike;
    const resumesAt = Math.floor(between(0, 24));
    const hourly = HOURS_OF_DAY.map((hour) =>
      (hour + 24 - resumesAt) % 24 < hoursExported ? dollars * shareOf(hour) : null,
    );
    return { spike, noise, age: index - first, hoursExported, dollars, hourly };
  });
}
