// Advises on pods that have a whole card and would fit a MIG slice of it.

import { groupBy } from "../../../core/collections.js";
import { counted, listed } from "../../../core/words.js";
import type { Advice } from "../advice.js";
import { type MigProfile, migProfiles } from "../cards.js";
import { listedOnce } from "../words.js";
import { type LightWorkload, peaksOf, shareCards, type WayToShare } from "./light-workloads.js";
import { adviseTeams, type Candidates, workloadNames, yamlByChoice } from "./workload-change.js";

export function migSlice(candidates: Candidates): Advice[] {
  const { model } = candidates.group;
  const profileFor = ({ compute, memoryMib, cardMemoryMib, video }: LightWorkload): WayToShare | undefined => {
    if (video) return undefined;
    const fits = (profile: MigProfile): boolean =>
      compute <= profile.compute && memoryMib <= profile.memory * cardMemoryMib;
    const profile = migProfiles(model, cardMemoryMib).find(fits);
    return profile && { name: profile.name, perCard: profile.perCard, unit: "card" };
  };
  const change = shareCards(candidates, "mig-slice", profileFor);
  if (!change) return [];
  const cuts = [...change.units].map(([name, cards]) => `${counted(cards, "card")} into ${name}`);
  return adviseTeams(candidates, {
    ...change,
    kind: "mig-slice",
    message: (own) =>
      `Move ${workloadNames(own)} from whole ${model} cards to MIG slices (${listedOnce(own.map(({ share }) => share.name))}).`,
    finding: ({ workload, share }) => `${peaksOf(workload)}: it fits ${share.name}, ${share.perCard} to a card.`,
    notes: () => [`The platform's owner must first turn on the mixed MIG strategy, and cut ${listed(cuts, 4)}.`],
    snippet(own) {
      const profiles = groupBy(own, (move) => move.share.name);
      const limits = (profile: string): object => ({ resources: { limits: { [`nvidia.com/mig-${profile}`]: 1 } } });
      return yamlByChoice("In place of nvidia.com/gpu, in the container of", profiles, limits);
    },
  });
}
