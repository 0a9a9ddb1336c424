// Advises on a pool that keeps whole nodes which its pods do not need, at hours that no schedule would catch.

import { counted } from "../../../core/words.js";
import { type Advice, adviceOf } from "../advice.js";
import { autoscaledNodes, type NodeGroup } from "../node-group.js";
import type { Period } from "../period.js";
import { canBeSized, consolidation, resize } from "../snippets.js";
import { holdingsSentence, mostOver, savingArithmetic, slackOf, titleOf } from "./pool-facts.js";

export function autoscalePool(group: NodeGroup, period: Period): Advice[] {
  const { needed, hours } = group;
  const removal = slackOf(group, period, "stoppable", (hour) => group.nodesAt(hour) - autoscaledNodes(needed, hour));
  if (!removal) return [];
  removal.apply();
  const peak = mostOver(hours, (hour) => needed[hour]);
  const least = hours.reduce((fewest, hour) => Math.min(fewest, needed[hour] ?? 0), peak);
  const title = "Lower the group's minimum, and let Cluster Autoscaler manage it";
  return [
    adviceOf({
      kind: "autoscale-pool",
      message: `Let ${titleOf(group)} follow its demand, between ${least} and ${counted(peak, "node")}.`,
      saving: period.monthly(removal.saved),
      cluster: group.cluster,
      pool: group.pool,
      evidence: [
        holdingsSentence(group),
        "Packed together, they left whole nodes empty for more than an hour at a time.",
        savingArithmetic(removal, period),
      ],
      snippet: canBeSized(group) ? resize(title, group, period, `minSize=${least}`) : consolidation(group),
    }),
  ];
}
