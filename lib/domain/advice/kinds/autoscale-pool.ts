// Advises on a pool that keeps whole nodes which its pods do not need, at hours that no schedule would catch.

import { min } from "d3-array";
import { counted } from "../../../core/words.js";
import type { Advice } from "../advice.js";
import { autoscaledNodes, type NodeGroup } from "../node-group.js";
import type { Period } from "../period.js";
import { resizeOrRepack } from "../snippets.js";
import { groupTitle, poolAdvice, savingArithmetic, spareNodes } from "./pool-facts.js";

export function autoscalePool(group: NodeGroup, period: Period): Advice | undefined {
  const { needed, hours } = group;
  const removal = spareNodes(group, period, "stoppable", (hour) => group.nodesAt(hour) - autoscaledNodes(needed, hour));
  if (!removal) return undefined;
  removal.apply();
  const least = min(hours, (hour) => needed[hour]) ?? 0;
  const title = "Lower the group's minimum, and let Cluster Autoscaler manage it";
  return poolAdvice(group, period, removal, {
    kind: "autoscale-pool",
    message: `Let ${groupTitle(group)} follow its demand, between ${least} and ${counted(group.mostNeeded(), "node")}.`,
    evidence: [
      "Packed together, they left whole nodes empty for more than an hour at a time.",
      savingArithmetic(removal, period),
    ],
    snippet: resizeOrRepack(title, group, period, `minSize=${least}`),
  });
}
