// Decides who pays for GPU cost that is no running instance's, such as an unused commitment or a credit: the team that
// the policy or a tag names, else platform.

import { specOf } from "../../../core/catalog.js";
import { HOUR } from "../../../core/time.js";
import type { HourLedger } from "../hour-ledger.js";
import { ledgerLine, NO_ORIGIN, ratePerGpuHour } from "../line.js";
import { outsideOwner } from "./unobserved.js";

export function chargeWithoutNode(ledger: HourLedger): void {
  for (const charge of ledger.charges) {
    const { kind, costs, teamTag, instanceType, billedHours } = charge;
    const team = charge.team ?? (kind === "outside" ? outsideOwner(ledger, teamTag, costs) : ledger.owners.platform);
    const line = ledgerLine(ledger.hour, team, kind, costs, { ...NO_ORIGIN, ...charge });
    line.gpuSeconds = (specOf(ledger.policy.catalog, instanceType)?.gpus ?? 0) * billedHours * HOUR;
    line.rate = ratePerGpuHour(costs.cost, line.gpuSeconds);
    line.detail = charge.detail;
    ledger.lines.push(line);
  }
}
