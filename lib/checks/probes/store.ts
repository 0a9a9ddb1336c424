// Decides whether S3 answers conditional writes as the commit of a run relies on.

import { listed } from "../../core/words.js";
import { RUNS_PREFIX } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import { type Check, ok, problem, REPORT_IT } from "../check.js";

const KEY = `${RUNS_PREFIX}probe`;

export async function probeWrites(store: ObjectStore): Promise<Check[]> {
  const wrong: string[] = [];
  const expect = (holds: boolean, what: string): void => void (holds || wrong.push(what));
  const etag = async (): Promise<string> => (await store.get(KEY))?.etag ?? "";

  expect((await store.get(KEY)) === undefined, "reading a missing key");
  expect(await store.put(KEY, "first", { ifAbsent: true }), "creating a key");
  expect(!(await store.put(KEY, "rival", { ifAbsent: true })), "creating it twice");
  const first = await etag();
  expect(await store.put(KEY, "second", { ifMatch: first }), "replacing it");
  expect(!(await store.put(KEY, "late", { ifMatch: first })), "replacing it under a stale ETag");
  const second = await etag();
  await store.delete([KEY]);
  expect(!(await store.put(KEY, "revived", { ifMatch: second })), "replacing a deleted key");
  expect(await store.put(KEY, "anew", { ifAbsent: true }), "creating a deleted key");

  if (wrong.length === 0)
    return [ok("store", "Create-once, a stale ETag, a deleted key and a missing key all behave.")];
  const message = `S3 gave an unexpected answer to ${listed(wrong)}, so two runs could both commit.`;
  return [problem("store", message, REPORT_IT)];
}
