// Gathers the terms of Capacity Blocks and training plans from every account and region, and remembers them.

import { includesSageMaker, isSageMakerType, type Source } from "../../core/catalog.js";
import { keyOf, mapLimited, sortedBy } from "../../core/collections.js";
import { messageOf } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { formatTime, overlapSeconds } from "../../core/time.js";
import type { KnownTerm } from "../../domain/bill/aws/purchases.js";
import type { BlockSettings } from "../../store/deployment.js";
import { BLOCKS, type SeenBlocks, type SeenTerm } from "../../store/host.js";
import { BLOCKS_KEY } from "../../store/layout.js";
import { type ObjectStore, replace } from "../../store/object-store.js";
import { readCapacityBlocks } from "./capacity-blocks.js";
import { type Connection, connectionTo } from "./connection.js";
import { readTrainingPlans } from "./training-plans.js";

/**
 * The terms are kept in the store, because EC2 forgets a block some time after it ends.
 * A region or account that cannot be read does not stop the month: hours that no term explains block its close.
 */
export async function blockTerms(
  store: ObjectStore,
  settings: BlockSettings,
  include: readonly Source[],
  warn: (problem: string) => void,
): Promise<KnownTerm[]> {
  const seen = await askAws(settings, include);
  for (const problem of seen.problems) warn(`Capacity Blocks could not be read in ${problem}`);
  for (const problem of seen.planProblems ?? []) warn(`Training plans could not be read in ${problem}`);
  for (;;) {
    const stored = await BLOCKS.find(store, BLOCKS_KEY);
    const record = merged(stored?.value, seen);
    const isNew = hashOf(record) !== hashOf(stored?.value ?? null);
    if (!isNew || (await replace(store, BLOCKS_KEY, BLOCKS.encode(record), stored?.etag ?? null))) {
      return includedTerms(record, include);
    }
  }
}

/** What a run would know now. It writes nothing. */
export async function previewBlocks(
  store: ObjectStore,
  settings: BlockSettings,
  include: readonly Source[],
): Promise<SeenBlocks> {
  const record = merged((await BLOCKS.find(store, BLOCKS_KEY))?.value, await askAws(settings, include));
  return { ...record, terms: includedTerms(record, include) };
}

function includedTerms({ terms }: SeenBlocks, include: readonly Source[]): KnownTerm[] {
  return terms
    .filter(({ instanceType }) => includesSageMaker(include) || !isSageMakerType(instanceType))
    .map(({ arn: _, ...term }) => term);
}

async function askAws(settings: BlockSettings, include: readonly Source[]): Promise<SeenBlocks> {
  const [blocks, plans] = await Promise.all([
    askEverywhere(settings, readCapacityBlocks),
    includesSageMaker(include) && askEverywhere(settings, readTrainingPlans),
  ]);
  return plans ? { ...blocks, terms: [...blocks.terms, ...plans.terms], planProblems: plans.problems } : blocks;
}

async function askEverywhere(
  { regions, roles }: BlockSettings,
  read: (connection: Connection) => Promise<SeenTerm[]>,
): Promise<SeenBlocks> {
  const places = [undefined, ...roles].flatMap((role) => regions.map((region) => ({ role, region })));
  const problems: string[] = [];
  const readings = await mapLimited(places, 8, ({ role, region }) =>
    read(connectionTo(region, role)).catch((error: unknown) => {
      problems.push(`${region}${role ? ` through ${role}` : ""}: ${messageOf(error)}`);
      return [];
    }),
  );
  return { terms: readings.flat(), problems: problems.sort() };
}

/**
 * A term that was paid for never changes, so the first sight of it stands. Later ones can be worse: a block that
 * has ended may count no instances, and one whose extensions are not listed looks like one long purchase.
 * What that has beyond the known end is an extension.
 */
function merged(stored: SeenBlocks | undefined, seen: SeenBlocks): SeenBlocks {
  const terms = [...(stored?.terms ?? [])];
  for (const term of seen.terms) {
    const known = terms.filter((each) => each.id === term.id && each.arn === term.arn);
    const start = Math.max(term.start, ...known.filter((each) => overlapSeconds(each, term) > 0).map(({ end }) => end));
    const instances = term.instances || known[0]?.instances;
    if (instances && start < term.end) terms.push({ ...term, instances, start });
  }
  return { ...seen, terms: sortedBy(terms, ({ id, start }) => keyOf(id, formatTime(start))) };
}
