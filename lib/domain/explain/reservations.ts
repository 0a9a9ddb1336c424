// Explains how much of a node's idle time a reservation took.

import { total } from "../../core/collections.js";
import { HOUR } from "../../core/time.js";
import { DETAIL, type LedgerLine } from "../ledger/line.js";
import { covers } from "../ledger/rules/reservations.js";
import { inForce } from "../policy/fields.js";
import { secondsOf } from "./node-hour.js";
import { count, gpuTime, type HourFacts, type Step, step } from "./steps.js";

export function reservationSteps({ policy, lines }: HourFacts, line: LedgerLine): Step[] {
  const headroom = line.detail === DETAIL.headroom;
  const entries = policy.reservations
    .filter((each) => each.team === line.team && each.cluster === line.cluster)
    .filter((each) => each.headroom === headroom && inForce(each, line.hour));
  const covered = lines.filter(
    (each) => each.team === line.team && entries.some((reservation) => covers(reservation, each)),
  );
  const reserved = total(entries, (each) => each.gpus) * HOUR;
  const held = headroom ? 0 : Math.min(reserved, secondsOf(covered.filter((each) => each.kind === "gpu")));
  const charged = secondsOf(covered.filter((each) => each.kind === "reserved" && each.detail === line.detail));
  const asked = count(reserved / HOUR, "GPU-hours reserved");
  const short = charged < reserved - held - 1e-3 ? "The cluster had no more idle GPUs than this to give it. " : "";
  const minimum = "A minimum, from the policy's reservations.";
  const share = count(charged > 0 ? line.gpuSeconds / charged : 0, "");
  const note = `${short}Each node gives in proportion to its idle GPUs.`;
  return [
    headroom
      ? step("Headroom", [], asked, "The policy's reservations keep these free on top of what the team holds.")
      : step("Not held", [asked, ["-", count(held / HOUR, "held")]], gpuTime(reserved - held), minimum),
    step("On this node", [gpuTime(charged), ["*", share]], gpuTime(line.gpuSeconds), note),
  ];
}
