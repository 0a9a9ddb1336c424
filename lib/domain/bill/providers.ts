// The providers whose bills can be read. Outside its own folder, this is the only part of the domain that names one.

import type { Catalog } from "../../core/catalog.js";
import { sumBy } from "../../core/money.js";
import type { AwsMonthBill } from "./aws/overview.js";
import { type AwsDayBill, AwsPricedDay } from "./aws/priced-day.js";
import type { PricedDay } from "./priced-hour.js";

/** One source's month. */
export type MonthBill = AwsMonthBill;

/** One source's day, as it is stored: all that pricing its hours takes. */
export type DayBill = AwsDayBill;

function priceOneSource(bill: DayBill, catalog: Catalog): PricedDay {
  switch (bill.provider) {
    case "aws":
      return new AwsPricedDay(bill, catalog);
  }
}

/** The day of all sources together. */
export function priceDay(bills: readonly DayBill[], catalog: Catalog): PricedDay {
  const days = bills.map((bill) => priceOneSource(bill, catalog));
  return {
    isEmpty: days.every((day) => day.isEmpty),
    instances: days.flatMap((day) => day.instances),
    price(hour, notes) {
      const hours = days.map((day) => day.price(hour, notes));
      return {
        hour,
        nodes: hours.flatMap((each) => each.nodes),
        charges: hours.flatMap((each) => each.charges),
        rows: hours.flatMap((each) => each.rows),
        parts: hours.flatMap((each) => each.parts),
        blockCost: sumBy(hours, (each) => each.blockCost),
      };
    },
  };
}
