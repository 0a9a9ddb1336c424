import { total } from "../lib/core/collections.js";
import { DAY, HOUR, startOf } from "../lib/core/time.js";
import { emptyHistory, HISTORY_DAYS } from "../lib/domain/alerts/history/cluster.js";
import type { DayUse } from "../lib/domain/alerts/history/days.js";
import { addToProfiles, type HourlyProfiles, profileKey } from "../lib/domain/alerts/history/hourly-profiles.js";
import { type NodeClass, nodeClassKey } from "../lib/domain/alerts/history/node-class.js";
import { Prices } from "../lib/domain/alerts/prices.js";
import { costAnomaly } from "../lib/domain/alerts/rules/cost-anomaly.js";
import { parsePolicy } from "../lib/domain/policy/parse.js";

/** Dollars in each hour of a day. Null is an hour with no export. */
export type Hours = readonly (number | null)[];

const START = startOf("2026-01-05");
/** At a dollar a GPU-hour, GPU-hours are dollars. */
export const POLICY = parsePolicy("rateCards: [{ gpuHour: 1 }]");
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

/** One team's history, a day at a time, as the watch keeps it. */
export class WatchedTeam {
  readonly #days: DayUse[] = [];
  readonly #rhythms: HourlyProfiles = {};

  add(hourly: Hours): void {
    this.#days.push(this.#nextDay(hourly, this.#rhythms));
  }

  /** Whether the rule would fire the morning after, if the next day were this one. */
  alertsOn(hourly: Hours): boolean {
    const rhythms = structuredClone(this.#rhythms);
    const day = this.#nextDay(hourly, rhythms);
    const days = [...this.#days, day].slice(-HISTORY_DAYS).filter(({ hours }) => hours);
    const now = day.start + DAY;
    const clusters = [{ ...emptyHistory("c"), through: now, shapes: { [nodeClassKey(SHAPE)]: SHAPE }, days, rhythms }];
    const prices = new Prices(clusters, [], POLICY, now);
    const alone = { bill: null, statements: [], members: [], expectedClusters: [] };
    return costAnomaly({ now, policy: POLICY, clusters, prices, startedAt: START, ...alone }).firing.length > 0;
  }

  #nextDay(hourly: Hours, rhythms: HourlyProfiles): DayUse {
    const start = START + this.#days.length * DAY;
    const exported = hourly.flatMap((dollars, hour) => (dollars === null ? [] : [{ hour, seconds: dollars * HOUR }]));
    for (const { hour, seconds } of exported) {
      addToProfiles(rhythms, start + hour * HOUR, [[profileKey("team", "t"), seconds]]);
    }
    const [gpuSeconds, hours] = [total(exported, ({ seconds }) => seconds), total(exported, ({ hour }) => 2 ** hour)];
    const held = { team: "t", shape: nodeClassKey(SHAPE), gpuSeconds, readSeconds: 0, usedSeconds: 0, idleSeconds: 0 };
    return { start, hours, capacity: {}, teams: gpuSeconds > 0 ? { t: held } : {}, workloads: {} };
  }
}
