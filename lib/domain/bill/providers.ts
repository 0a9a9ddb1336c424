// The providers whose bills can be read. Outside its own folder, this is the only part of the domain that names one.

import type { Catalog } from "../../core/catalog.js";
import { groupBy } from "../../core/collections.js";
import { sumBy } from "../../core/money.js";
import type { AwsMonthBill } from "./aws/overview.js";
import { type AwsDayBill, AwsPricedDay } from "./aws/priced-day.js";
import { byMachineHour, type Shares } from "./billing-key.js";
import type { KeyShare, PricedDay } from "./priced-hour.js";

/** One source's month. */
export type MonthBill = AwsMonthBill;

/** One source's day, as it is stored: all that pricing its hours takes. */
export type DayBill = AwsDayBill;

function priceOneSource(bill: DayBill, catalog: Catalog, shares: Shares): PricedDay {
  switch (bill.provider) {
    case "aws":
      return new AwsPricedDay(bill, catalog, shares);
  }
}

/** Without shares, a key's cost lies evenly over its period, and is no machine's unless the key names one. */
export interface SharedDay {
  readonly bills: readonly DayBill[];
  readonly shares?: readonly KeyShare[];
}

/** The day of all sources together. */
export function priceDay(day: SharedDay, catalog: Catalog): PricedDay {
  const shares = groupBy(day.shares ?? [], ({ key }) => key);
  const days = day.bills.map((bill) => priceOneSource(bill, catalog, shares));
  const keys = days.flatMap((each) => each.keys);
  const pooled = new Map(keys.flatMap((key) => ("prefix" in key.machines ? [[key.id, key]] : [])));
  const ofPools = [...pooled].flatMap(([id, key]) =>
    (shares.get(id) ?? []).map(({ machine, hours }) => ({ ...key, machine, hours })),
  );
  return {
    isEmpty: days.every((day) => day.isEmpty),
    instances: [...days.flatMap((day) => day.instances), ...ofPools],
    keys,
    price(hour, notes) {
      const hours = days.map((day) => day.price(hour, notes));
      return {
        hour,
        nodes: hours.flatMap((each) => byMachineHour(each.nodes, shares, hour)),
        charges: hours.flatMap((each) => each.charges),
        rows: hours.flatMap((each) => each.rows),
        parts: hours.flatMap((each) => each.parts),
        blockCost: sumBy(hours, (each) => each.blockCost),
      };
    },
  };
}
