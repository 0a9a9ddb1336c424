// Decides who pays for a node-hour whose use is not known: platform as `unobserved`, or, if it is in no cluster, the
// team that its tag names as `outside`. It is never idle.

import { plus } from "../../../core/money.js";
import { HOUR } from "../../../core/time.js";
import type { Costs } from "../../bill/costs.js";
import { isBeforeStart } from "../../policy/schema.js";
import type { HourLedger } from "../hour-ledger.js";
import { DETAIL, ledgerLine, ratePerGpuHour } from "../line.js";
import { capacitySeconds, isObserved } from "../placement.js";

export function chargeUnobserved(ledger: HourLedger): void {
  const { hour, policy, owners, notes } = ledger;
  const isEarly = isBeforeStart(policy, hour);
  for (const placement of ledger.placements.filter((each) => !isObserved(each))) {
    const { origin, costs, teamTag, usage, hasUnknownResource } = placement;
    const isOutside = origin.cluster === null && !isEarly;
    const team = isOutside ? outsideOwner(ledger, teamTag, costs) : owners.platform;
    const line = ledgerLine(hour, team, isOutside ? "outside" : "unobserved", costs, origin);
    line.gpuSeconds = capacitySeconds(placement);
    line.rate = ratePerGpuHour(costs.cost, line.gpuSeconds);
    const doubt = hasUnknownResource ? DETAIL.resourceUnknown : usage ? DETAIL.cardsUnknown : null;
    line.detail = isEarly ? DETAIL.beforeStart : doubt;
    if (!isOutside && !doubt) {
      notes.addDeviceHours(
        "unobserved-hours",
        origin.cluster ?? "",
        origin.instanceType,
        line.gpuSeconds / HOUR,
        costs.cost,
      );
    }
    ledger.lines.push(line);
  }
}

/** Who pays for a cost in no cluster. What falls to platform is counted, for the finding `large-outside`. */
export function outsideOwner(ledger: HourLedger, teamTag: string | null, { cost }: Costs): string {
  if (teamTag) return ledger.owners.team(teamTag);
  ledger.untaggedOutside = plus(ledger.untaggedOutside, cost);
  return ledger.owners.platform;
}
