import { groupBy, largestFirst, ratio, total } from "../../core/collections.js";
import type { Hours } from "../../core/devices.js";
import { type Money, sumBy, withCents } from "../../core/money.js";
import type { Day } from "../../core/time.js";
import { type Origin, poolKey } from "../ledger/line.js";
import type { DaySummary } from "../ledger/summary.js";
import { sumUse, type Use } from "../ledger/use.js";
import { hoursByPart } from "../statement/pools.js";
import type { PoolPart, PoolStatement, Statement } from "../statement/statement.js";

export interface PoolOnDay {
  readonly day: Day;
  readonly hours: Readonly<Record<PoolPart, Hours>>;
  readonly held: Use;
  readonly idleShare: number | null;
  /** Whole cents, which add up to the pool's. */
  readonly idleCost: Money;
}

export interface PoolMonth {
  readonly name: string;
  readonly pool: PoolStatement;
  readonly held: Use;
  /** Those on which it was observed. */
  readonly days: readonly PoolOnDay[];
}

export const poolTitle = ({ cluster, pool }: Pick<Origin, "cluster" | "pool">): string => `${cluster}/${pool}`;

/** Costliest first. */
export function poolMonths(statement: Statement, summaries: readonly DaySummary[]): PoolMonth[] {
  const poolDays = summaries.flatMap(({ day, pools }) => pools.map((pool) => ({ ...pool, day })));
  const byPool = groupBy(poolDays, poolKey);
  return largestFirst(statement.pools, ({ cost }) => cost).map((pool) => {
    const byDay = [...groupBy(byPool.get(poolKey(pool)) ?? [], ({ day }) => day)];
    const inCents = withCents(byDay, ([, parts]) => sumBy(parts, (part) => part.idleCost), pool.idleCost);
    const days = inCents.map(([[day, parts], idleCost]): PoolOnDay => {
      const held = sumUse(parts.map((part) => part.held));
      const capacitySeconds = total(parts, (part) => part.capacitySeconds);
      const idleSeconds = total(parts, (part) => part.idleSeconds);
      return { day, hours: hoursByPart(parts), held, idleShare: ratio(idleSeconds, capacitySeconds), idleCost };
    });
    return { name: poolTitle(pool), pool, held: sumUse(days.map(({ held }) => held)), days };
  });
}
