import { hours } from "../../support/fleet.js";
import { LOADED, ROOMY, WatchedFleet } from "../../support/watching.js";

/** One full node, of which search leaves 2 GPUs idle until `busyFrom`. */
export function notebook(length, policy = {}, busyFrom = length) {
  const during = hours(length);
  return new WatchedFleet(policy)
    .owned("n1", { hours: during })
    .pod("search", "n1", {
      cards: 2,
      hours: during,
      dcgm: ROOMY,
      util: (hour) => (hour < busyFrom ? 0 : 90),
      workload: "StatefulSet/nb",
    })
    .pod("ads", "n1", { cards: 6, hours: during, util: 90, dcgm: LOADED });
}
