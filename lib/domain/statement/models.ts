// Decides what hosted models cost: by model and kind of token, and for each million tokens.

import { keyOf, largestFirst, ratio, sortedGroups, total } from "../../core/collections.js";
import { type Money, sumBy, toDollars, withCents } from "../../core/money.js";
import { type ModelUse, perMillionTokens } from "../bill/hosted.js";
import type { ModelDay } from "../ledger/summary.js";
import type { ModelCost } from "./statement.js";

function byModelAndKind<T extends ModelUse>(uses: readonly T[]): [T, ...T[]][] {
  return sortedGroups(uses, ({ model, tokenKind, tokens }) => keyOf(model, tokenKind, tokens === null)).map(
    ([, some]) => some,
  );
}

function tokensOf(uses: readonly ModelUse[]): number {
  return Math.round(total(uses, ({ tokens }) => tokens ?? 0));
}

function exactCost(days: readonly ModelDay[]): Money {
  return sumBy(days, ({ cost }) => cost);
}

/** @param hosted The team's cost of that kind, which they add up to. */
export function teamModels(days: readonly ModelDay[], hosted: Money): ModelCost[] {
  const rows = withCents(byModelAndKind(days), exactCost, hosted).map(([some, cost]): ModelCost => {
    const { model, tokenKind } = some[0];
    const tokens = some[0].tokens === null ? null : tokensOf(some);
    return {
      model,
      tokenKind,
      tokens,
      cost,
      costPerMillionTokens: perMillionTokens(toDollars(exactCost(some)), tokens),
    };
  });
  return largestFirst(rows, ({ cost }) => cost);
}

/** Those of several teams or months together. The price comes from theirs, which were not rounded to the cent. */
export function sumModels(teams: readonly { readonly models?: readonly ModelCost[] }[]): ModelCost[] {
  const rows = byModelAndKind(teams.flatMap(({ models = [] }) => models)).map((some): ModelCost => {
    const tokens = some[0].tokens === null ? null : tokensOf(some);
    const dollars = total(some, (each) => ((each.costPerMillionTokens ?? 0) * (each.tokens ?? 0)) / 1e6);
    const cost = sumBy(some, (each) => each.cost);
    return { ...some[0], tokens, cost, costPerMillionTokens: perMillionTokens(dollars, tokens) };
  });
  return largestFirst(rows, ({ cost }) => cost);
}

/**
 * What the company paid for a token of the costliest model that `isWanted`, over all its kinds of token, or over
 * the one that the metric names. A model that only reads, as for embeddings, is taken only when there is no other.
 */
export function paidPerToken(
  days: readonly ModelDay[],
  metric: string,
  isWanted: (model: string) => boolean,
): { model: string; dollars: number } | undefined {
  const kind = /input|prompt/.test(metric) ? "input" : /output|completion|generat/.test(metric) ? "output" : undefined;
  const counted = days.filter(({ model, tokens }) => tokens && model !== null && isWanted(model));
  const byCost = largestFirst(
    sortedGroups(counted, ({ model }) => model),
    ([, some]) => exactCost(some),
  );
  const [model, all = []] =
    byCost.find(([, some]) => some.some((day) => day.tokenKind === "output")) ?? byCost[0] ?? [];
  const ofKind = all.filter(({ tokenKind }) => tokenKind === (kind ?? tokenKind));
  const dollars = ratio(toDollars(exactCost(ofKind)), tokensOf(ofKind));
  return model && dollars !== null ? { model, dollars } : undefined;
}
