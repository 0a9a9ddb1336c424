import { at, groupBy, largestFirst, ratio, total } from "../../core/collections.js";
import { type Money, roundToward, sumBy } from "../../core/money.js";
import type { Day } from "../../core/time.js";
import { poolKey } from "../ledger/line.js";
import type { DaySummary } from "../ledger/summary.js";
import { meansOf, sumUse, type Use } from "../ledger/use.js";
import type { PoolStatement, Statement } from "../statement/statement.js";

export interface PoolOnDay {
  readonly day: Day;
  readonly capacitySeconds: number;
  readonly held: Use;
  readonly reservedSeconds: number;
  readonly idleSeconds: number;
  readonly idleShare: number | null;
  /** Whole cents, which add up to the pool's. */
  readonly idleCost: Money;
  readonly utilization: number | null;
}

export interface PoolMonth {
  readonly name: string;
  readonly pool: PoolStatement;
  readonly held: Use;
  /** Those on which it was observed. */
  readonly days: readonly PoolOnDay[];
}

export const poolTitle = ({ cluster, pool }: { cluster: string; pool: string }): string => `${cluster}/${pool}`;

/** Costliest first. */
export function poolMonths(statement: Statement, summaries: readonly DaySummary[]): PoolMonth[] {
  const byPool = groupBy(
    summaries.flatMap(({ day, pools }) => pools.map((pool) => ({ ...pool, day }))),
    poolKey,
  );
  return largestFirst(statement.pools, ({ cost }) => cost).map((pool) => {
    const byDay = [...groupBy(byPool.get(poolKey(pool)) ?? [], ({ day }) => day)];
    const idleCosts = roundToward(
      byDay.map(([, parts]) => sumBy(parts, (part) => part.idleCost)),
      pool.idleCost,
    );
    const days = byDay.map(([day, parts], index): PoolOnDay => {
      const held = sumUse(parts.map((part) => part.held));
      const capacitySeconds = total(parts, (part) => part.capacitySeconds);
      const idleSeconds = total(parts, (part) => part.idleSeconds);
      return {
        day,
        capacitySeconds,
        held,
        reservedSeconds: total(parts, (part) => part.reservedSeconds),
        idleSeconds,
        idleShare: ratio(idleSeconds, capacitySeconds),
        idleCost: at(idleCosts, index),
        utilization: meansOf(held).utilization,
      };
    });
    return { name: poolTitle(pool), pool, held: sumUse(days.map(({ held }) => held)), days };
  });
}
