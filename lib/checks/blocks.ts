import { isSageMakerType } from "../core/catalog.js";
import type { SeenBlocks } from "../store/host.js";
import { type Check, ok, problem, warning } from "./check.js";

const MEND =
  "Deploy that account's gpuledger-<name>-blocks-<account> stack, or correct `capacityBlocks` in the config. " +
  "Until then its blocks are priced only if the policy lists them.";
const MEND_PLANS =
  "If a member's role was refused, deploy its gpuledger-<name>-blocks-<account> stack again. " +
  "A region that sells no training plans needs nothing. Elsewhere, plans that were not read before are priced only " +
  "if the policy lists them under `capacityBlocks`.";

export function checkBlocks({ terms, problems, planProblems }: SeenBlocks): Check[] {
  const plans = terms.filter(({ instanceType }) => isSageMakerType(instanceType)).length;
  return [...checkEc2(terms.length - plans, problems), ...(planProblems ? checkSageMaker(plans, planProblems) : [])];
}

function checkEc2(known: number, problems: readonly string[]): Check[] {
  if (problems.length === 0) return [ok("capacity-blocks", `Capacity Block terms known: ${known}.`)];
  return problems.map((each) => problem("capacity-blocks", `Blocks cannot be read in ${each}`, MEND));
}

/** Only a warning, since not every region has training plans. */
function checkSageMaker(known: number, problems: readonly string[]): Check[] {
  if (problems.length === 0) return [ok("training-plans", `Training plan terms known: ${known}.`)];
  return problems.map((each) => warning("training-plans", `Training plans cannot be read in ${each}`, MEND_PLANS));
}
