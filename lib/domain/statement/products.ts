// Decides what each product cost, in all and for each unit.

import { at, total } from "../../core/collections.js";
import { atLeastZero, type Money, minus, plus, roundToCents, split, sumBy, toDollars } from "../../core/money.js";
import { teamKey } from "../policy/fields.js";
import { matcher } from "../policy/labels.js";
import type { Policy } from "../policy/schema.js";
import type { Books } from "./books.js";
import type { MonthFacts } from "./facts.js";
import { paidPerToken } from "./models.js";
import type { ProductStatement } from "./statement.js";

export function productStatements(books: Books, facts: MonthFacts): ProductStatement[] {
  return facts.policy.products.map((product) => {
    const { name, team, metric, per } = product;
    const rows = facts.units.filter((row) => row.product === teamKey(name) && row.metric === metric);
    const quantity = rows.length > 0 ? total(rows, (row) => row.quantity) : null;
    const cost = costOf(product, books, facts);
    return {
      name,
      team,
      metric,
      per,
      quantity,
      cost: roundToCents(cost),
      unitCost: quantity ? Number(((toDollars(cost) * per) / quantity).toPrecision(9)) : null,
      ...hostedPriceOf(product, facts),
      trend: facts.earlier.flatMap(({ month, products }) => {
        const then = products.find((each) => each.name === name && each.metric === metric);
        return then ? [{ month, unitCost: then.unitCost && (then.unitCost * per) / then.per }] : [];
      }),
    };
  });
}

/** A product that is counted in tokens, and names neither a model nor a price, is set beside the costliest model. */
function hostedPriceOf(
  { metric, per, hostedPrice, hostedModel }: Policy["products"][number],
  { days }: MonthFacts,
): Pick<ProductStatement, "hostedPrice" | "hostedModel"> {
  const wantsBill = hostedModel !== undefined || (hostedPrice === undefined && metric.includes("token"));
  const paid =
    wantsBill &&
    paidPerToken(
      days.flatMap((day) => day.models),
      metric,
      matcher(hostedModel),
    );
  if (paid) return { hostedPrice: Number((paid.dollars * per).toPrecision(9)), hostedModel: paid.model };
  return { hostedPrice: hostedPrice === undefined ? null : toDollars(hostedPrice) };
}

/** A product that names its workloads takes the share of its team's charges that they have of its GPU cost. */
function costOf({ name, metric, team, workloads }: Policy["products"][number], books: Books, facts: MonthFacts): Money {
  // A shared endpoint passes its whole cost on, but its tokens still cost what it spent.
  const passedOn = sumBy(books.transfers, ({ team: payer, movement: { rule, subject, amount } }) =>
    payer === team && rule === "shared" && subject === team ? amount : 0n,
  );
  // What the team buys from hosted models is no part of what serving its own costs.
  const charges = minus(books.chargesOf(team), plus(passedOn, books.costOf(team, "hosted")));
  if (!workloads) return charges;
  const days = facts.days.flatMap((day) => day.products).filter((each) => each.name === name && each.metric === metric);
  const named = sumBy(days, (each) => each.cost);
  const others = minus(books.costOf(team, "gpu"), named);
  return named > 0n ? at(split(charges, [named, atLeastZero(others)]), 0) : 0n;
}
