// Which deployments a final statement adds up. One conditional write settles that before any of it is written or
// mailed, since runs that overlap, or one that finishes a dead one's work, can know of different closes.

import * as z from "zod";
import { Format } from "./files.js";
import { contentsKey } from "./layout.js";
import type { ObjectStore } from "./object-store.js";

const CONTENTS = new Format(z.object({ deployments: z.array(z.string()) }), {
  format: 1,
  layout: "indented",
  mend: "Restore it, or delete it.",
});

/** Undefined until a run has begun that statement. */
export async function contentsOf(store: ObjectStore, folder: string): Promise<string[] | undefined> {
  return (await CONTENTS.find(store, contentsKey(folder)))?.value.deployments;
}

/** Returns those of the run that came first. */
export async function settleContents(store: ObjectStore, folder: string, deployments: string[]): Promise<string[]> {
  await store.put(contentsKey(folder), CONTENTS.encode({ deployments }), { ifAbsent: true });
  return (await CONTENTS.read(store, contentsKey(folder))).deployments;
}
