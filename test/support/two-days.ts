import { Fleet, hours } from "./fleet.js";

/** One node at $40 an hour for two days, of whose 8 cards search holds 6. `row` holds further cells of its bill rows. */
export function twoDays(row = {}) {
  return new Fleet()
    .node("n", { cost: 40, hours: hours(48), row })
    .pod("search", "n", { cards: 6, hours: hours(48), util: 12 });
}
