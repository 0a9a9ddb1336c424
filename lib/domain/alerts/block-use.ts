// Decides how much of the GPU time in the exports lay in Capacity Blocks. The exports do not say, so it goes by the
// ledger, which knows each team's part, else by the bill, which knows each pool's, else by the blocks' terms.

import { entry, groupBy, keyOf, ratio, total } from "../../core/collections.js";
import { type Money, negated, perUnit, sumBy, times } from "../../core/money.js";
import { DAY, dayStart, HOUR, hoursIn, type Instant, type Interval, overlapSeconds } from "../../core/time.js";
import { groupKey } from "../activity/node-groups.js";
import type { PricedTerm } from "../bill/aws/blocks.js";
import {
  type BlockPayment,
  type BlockShare,
  blockCosts,
  blockShares,
  type KnownBlocks,
} from "../costs/blocks-to-come.js";
import { FORECAST_DAYS } from "../costs/recent-costs.js";
import type { AlertInputs } from "./alert.js";
import { useOn } from "./history/cluster.js";
import type { DayUse } from "./history/days.js";
import type { NodeClass, NodeClassKey } from "./history/node-class.js";
import { Prices } from "./prices.js";
import { knownTerms } from "./rules/empty-commitments.js";

/** A team's card time on one class of node, within the day that starts at `day`. */
export interface HeldTime {
  readonly team: string;
  readonly shape: NodeClassKey;
  readonly day: Instant;
  readonly gpuSeconds: number;
}

type BoughtTime = { readonly isInBlock: boolean; readonly gpuSeconds: number };

export class BlockUse {
  static readonly #made = new WeakMap<AlertInputs, BlockUse>();
  readonly #blocks: KnownBlocks;
  /** By day and group of nodes, and in the ledger's case by team too. */
  readonly #bought: Map<string, BoughtTime[]>;
  readonly #otherPrices: Prices;
  readonly #blockPrices = new Map<string, Money>();
  #estimated: BlockPayment[] | undefined;

  /** Every team's forecast in a run shares one. */
  static of(inputs: AlertInputs): BlockUse {
    const use = BlockUse.#made.get(inputs) ?? new BlockUse(inputs);
    BlockUse.#made.set(inputs, use);
    return use;
  }

  private constructor(private readonly inputs: AlertInputs) {
    const { bill, recent, clusters, policy, now } = inputs;
    const hours = bill?.lastHours.slice(-24) ?? [];
    const [first, last] = [hours[0], hours.at(-1)];
    this.#blocks = {
      terms: knownTerms(inputs).filter(({ account }) => !account || (policy.accounts?.includes(account) ?? true)),
      catalog: policy.catalog,
      latest: first &&
        last && { start: first.hour, end: last.hour + HOUR, cost: sumBy(hours, ({ blockCost }) => blockCost) },
    };
    const rates = (bill?.rates ?? []).map((rate) => ({ ...rate, isInBlock: rate.purchaseOption === "capacity-block" }));
    this.#bought = new Map<string, BoughtTime[]>([
      ...groupBy(rates, (rate) => keyOf(rate.day, groupKey(rate))),
      ...groupBy(recent?.costs ?? [], (cost) => keyOf(cost.day, groupKey(cost), cost.team)),
    ]);
    const others = rates.filter(({ isInBlock }) => !isInBlock);
    this.#otherPrices = new Prices(clusters, others, policy, now);
  }

  costInBlocks(held: HeldTime): Money {
    const [nodeClass, seconds] = [this.inputs.prices.nodeClass(held.shape), held.gpuSeconds * this.#shareOf(held)];
    if (!nodeClass || seconds === 0) return 0n;
    const price = this.#instanceHourPrice(nodeClass, held.day);
    return price ? times(price, seconds / HOUR / nodeClass.cards) : this.inputs.prices.cost({ [held.shape]: seconds });
  }

  costOutsideBlocks(held: HeldTime): Money {
    return this.#otherPrices.cost({ [held.shape]: held.gpuSeconds * (1 - this.#shareOf(held)) });
  }

  /** A team's part of the blocks from `now` to `end`. Since `billed`, the exports show only the part that it held. */
  costToCome(team: string, { billed, now, end }: Readonly<Record<"billed" | "now" | "end", Instant>>): Money {
    const { policy, recent } = this.inputs;
    const paid = recent?.costs.filter(({ isInBlock }) => isInBlock) ?? [];
    const owners = { terms: this.#blocks.terms, platform: policy.idle.to };
    const sharesIn = (window: Interval): BlockShare[] =>
      blockCosts(this.#blocks, window).flatMap((block) => {
        this.#estimated ??= this.#paymentsSince(dayStart(now) - FORECAST_DAYS * DAY);
        return blockShares(block, owners, paid, this.#estimated);
      });
    const unheld = sharesIn({ start: billed, end: now }).filter(({ isHeld }) => !isHeld);
    return sumBy([...unheld, ...sharesIn({ start: now, end })], (share) => (share.team === team ? share.cost : 0n));
  }

  /** What each team's holdings came to on the days since `from`. Platform has the rest of the blocks' cost. */
  #paymentsSince(from: Instant): BlockPayment[] {
    const { clusters, prices, policy } = this.inputs;
    const uses = clusters.flatMap(({ days }) => days.filter(({ start }) => start >= from));
    return [...groupBy(uses, ({ start }) => start)].flatMap(([day, some]) => {
      const held = some.flatMap(({ teams }) =>
        Object.values(teams).map(({ team, shape, gpuSeconds }): BlockPayment => {
          const cost = this.costInBlocks({ team, shape, day, gpuSeconds });
          return { day, team, instanceType: prices.nodeClass(shape)?.instanceType ?? null, isHeld: true, cost };
        }),
      );
      const unheld = { day, team: policy.idle.to, isHeld: false };
      const whole = this.#blocks.terms.flatMap((term) => {
        const hours = instanceHoursIn([term], some);
        const cost = hours > 0 ? times(this.#instanceHourPrice(term, day), hours) : 0n;
        return { ...unheld, instanceType: term.instanceType, cost };
      });
      const taken = held.map((each) => ({ ...each, ...unheld, cost: negated(each.cost) }));
      return [...held, ...whole, ...taken].filter(({ cost }) => cost !== 0n);
    });
  }

  #termsOn({ instanceType }: Pick<NodeClass, "instanceType">, day: Instant): PricedTerm[] {
    const interval = { start: day, end: day + DAY };
    return this.#blocks.terms.filter(
      (term) => term.instanceType === instanceType && overlapSeconds(term, interval) > 0,
    );
  }

  /** Nothing where no term is known. */
  #instanceHourPrice(type: Pick<NodeClass, "instanceType">, day: Instant): Money {
    return entry(this.#blockPrices, keyOf(type.instanceType, day), () => {
      const [terms, interval] = [this.#termsOn(type, day), { start: day, end: day + DAY }];
      const cost = sumBy(blockCosts(this.#blocks, interval), ({ term, cost }) =>
        term && terms.includes(term) ? cost : 0n,
      );
      const seconds = total(terms, (term) => term.instances * overlapSeconds(term, interval));
      return seconds > 0 ? perUnit(cost, seconds / HOUR) : 0n;
    });
  }

  #shareOf({ team, shape, day }: HeldTime): number {
    const nodeClass = this.inputs.prices.nodeClass(shape);
    if (!nodeClass?.ec2) return 0;
    const running = this.#termsOn(nodeClass, day);
    const isKnown = this.#blocks.terms.some(({ instanceType }) => instanceType === nodeClass.instanceType);
    if (isKnown && running.length === 0) return 0;
    const through = this.inputs.bill?.through ?? 0;
    const billed = this.#billedShare(nodeClass, day, team);
    const isBilled = ({ id }: PricedTerm): boolean =>
      this.#blocks.terms.some((term) => term.id === id && term.start < through);
    if (running.length === 0 || (billed !== null && running.every(isBilled))) return billed ?? 0;
    return this.#shareByTerms(nodeClass, day, running) ?? billed ?? 0;
  }

  /** On that day, or on the bill's last, if the bill has yet to reach it. */
  #billedShare(nodeClass: NodeClass, day: Instant, team?: string): number | null {
    const { bill } = this.inputs;
    const billedDay = Math.min(day, dayStart((bill?.through ?? 0) - 1));
    const shareIn = (key: string): number | null => {
      const bought = this.#bought.get(key) ?? [];
      const inBlocks = total(bought, ({ isInBlock, gpuSeconds }) => (isInBlock ? gpuSeconds : 0));
      return ratio(
        inBlocks,
        total(bought, ({ gpuSeconds }) => gpuSeconds),
      );
    };
    const group = groupKey(nodeClass);
    const ofTeam = team === undefined ? null : shareIn(keyOf(billedDay, group, team));
    return ofTeam ?? shareIn(keyOf(billedDay, group));
  }

  /** What the bill does not show of a block is taken to be in the pools that are new to the bill, if there are any. */
  #shareByTerms(nodeClass: NodeClass, day: Instant, running: readonly PricedTerm[]): number | null {
    const uses = this.inputs.clusters.flatMap((cluster) => useOn(cluster, day) ?? []);
    const alike = uses.flatMap(({ capacity }) =>
      Object.entries(capacity).flatMap(([shape, gpuSeconds]) => {
        const each = this.inputs.prices.nodeClass(shape);
        if (!each?.ec2 || each.instanceType !== nodeClass.instanceType) return [];
        return { each, instanceHours: gpuSeconds / HOUR / each.cards, share: this.#billedShare(each, day) };
      }),
    );
    const unbilled = alike.filter(({ share }) => share === null);
    const filling = unbilled.length > 0 ? unbilled : alike;
    if (!filling.some(({ each }) => each === nodeClass)) return null;
    const listed = total(filling, ({ instanceHours }) => instanceHours);
    const taken = filling === alike ? 0 : total(alike, ({ share, instanceHours }) => (share ?? 0) * instanceHours);
    return Math.min(1, ratio(Math.max(0, instanceHoursIn(running, uses) - taken), listed) ?? 0);
  }
}

/** In the hours of one day that any cluster observed. */
function instanceHoursIn(terms: readonly PricedTerm[], uses: readonly DayUse[]): number {
  const hours = new Set(uses.flatMap(observedHours));
  const seconds = (term: PricedTerm): number =>
    total(hours, (start) => overlapSeconds(term, { start, end: start + HOUR }));
  return total(terms, (term) => (term.instances * seconds(term)) / HOUR);
}

export function observedHours({ start, hours }: DayUse): Instant[] {
  return hoursIn(hours).map((hour) => start + hour * HOUR);
}
