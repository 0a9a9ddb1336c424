import type { SeenBlocks } from "../store/host.js";
import { type Check, ok, problem } from "./check.js";

const MEND =
  "Deploy that account's gpuledger-<name>-blocks-<account> stack, or correct `capacityBlocks` in the config. " +
  "Until then its blocks are priced only if the policy lists them.";

export function checkBlocks({ terms, problems }: SeenBlocks): Check[] {
  if (problems.length === 0) return [ok("capacity-blocks", `Capacity Block terms known: ${terms.length}.`)];
  return problems.map((each) => problem("capacity-blocks", `Blocks cannot be read in ${each}`, MEND));
}
