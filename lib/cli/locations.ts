import { stat } from "node:fs/promises";
import { FolderStore } from "../adapters/local/folder-store.js";
import { ScratchStore } from "../adapters/local/scratch-store.js";
import { isS3Url, openStore } from "../adapters/open-store.js";
import { InputError } from "../core/errors.js";
import type { DayPorts } from "../pipeline/ports.js";

/** Where the stores are, in a form that can be sent to a thread. */
export interface Locations {
  readonly store: string;
  readonly exports: string;
  /** A folder that takes all writes in place of the store. */
  readonly scratch?: string;
}

export async function openDayPorts(locations: Locations): Promise<DayPorts> {
  const store = await openStore(locations.store);
  return {
    store: locations.scratch ? new ScratchStore(store, new FolderStore(locations.scratch)) : store,
    exports: await openStore(locations.exports),
  };
}

/** A mistyped folder would otherwise read as an empty one. */
export async function requireFolder(location: string, flag: string, { mayBeNew = false } = {}): Promise<void> {
  if (isS3Url(location)) return;
  const info = await stat(location).catch(() => undefined);
  if (info ? info.isDirectory() : mayBeNew) return;
  throw new InputError(
    location,
    info ? "this is a file, not a folder." : "there is no such folder.",
    `Check the path given to ${flag}.`,
  );
}
