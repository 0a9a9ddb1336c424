import { type Attempt, attemptFiles, unlessSuperseded } from "../../store/attempts.js";
import { attemptFolder, generationOfKey, type RunRef, runKeyBeside, runsPrefix } from "../../store/layout.js";
import { keysUnder, type ObjectStore, replace, Superseded } from "../../store/object-store.js";
import { currentRun, filesOf, manifestOf, restatedRun, restoreManifest } from "../../store/runs.js";
import { RUN, type Run } from "../../store/schemas/run.js";

/** Makes a settled run visible by one conditional write, and removes what no reader can need any more. */
export function commit(store: ObjectStore, ref: RunRef): Promise<Run> {
  return unlessSuperseded(async () => {
    const heads = await headsOf(store, ref);
    // A retry can find its own write in place, and its notes already cleaned up.
    const done = heads.find((run) => run.transfers.key.startsWith(attemptFolder(ref)));
    if (done) return done;
    const { begun, settled } = attemptFiles(store, ref);
    const { base } = await begun.read();
    const run = await RUN.read(store, (await settled.read()).key);
    await switchTo(store, base, run, heads);
    return run;
  });
}

/**
 * Points `base` at the run, unless it has moved since it was read.
 *
 * @param before The month's runs until now. Their files stay for one more commit, for readers that are under way.
 * @throws Superseded
 */
export async function switchTo(
  store: ObjectStore,
  base: Attempt["base"],
  run: Run,
  before: readonly Run[],
): Promise<void> {
  if (!(await replace(store, base.pointer, manifestOf(run, store), base.etag))) {
    throw new Superseded(`Another run of ${run.month} was committed first.`);
  }
  await removeSuperseded(store, run, before);
}

/** Removes an attempt's files. Only for one that has not come to `commit`, whose write may work and still fail. */
export async function abandon(store: ObjectStore, ref: RunRef): Promise<void> {
  await store.delete(await keysUnder(store, attemptFolder(ref)));
}

/** The month's run, and its restatement. A closed month gets its lost manifest back on the way. */
async function headsOf(store: ObjectStore, { month }: RunRef): Promise<Run[]> {
  const current = await currentRun(store, month);
  if (current) await restoreManifest(store, current);
  const restated = current?.run.statement.status === "closed" ? await restatedRun(store, month) : undefined;
  return [current, restated].flatMap((head) => head?.run ?? []);
}

/**
 * No clock is needed. An attempt at this generation or an earlier one can no longer commit, and a later attempt
 * takes old files only from the run that it starts from, so from this one or from one that descends from it.
 */
async function removeSuperseded(store: ObjectStore, run: Run, before: readonly Run[]): Promise<void> {
  const kept = new Set(
    [run, ...before].flatMap((each) => [runKeyBeside(each.transfers.key), ...filesOf(each).map(({ key }) => key)]),
  );
  const stored = await keysUnder(store, runsPrefix(run.month));
  await store.delete(stored.filter((key) => generationOfKey(key) <= run.generation && !kept.has(key)));
}
