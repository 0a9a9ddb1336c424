// What the tasks that write a month's documents leave for each other.

import * as z from "zod";
import { CODE_VERSION } from "../core/version.js";
import { type FileRef, Format, getFile } from "./files.js";
import { splitFirstLine, withFirstLine } from "./json-line.js";
import { draftsFolder } from "./layout.js";
import { keysUnder, type ObjectStore } from "./object-store.js";
import { each, fileRef, listOf, number, text } from "./schemas/fields.js";
import type { Run } from "./schemas/run.js";

/** Another build may lay the documents out in another way, so it uses none of this one's drafts. */
export function draftKey({ statement, generation }: Run, name: string): string {
  return `${draftsFolder(statement)}${generation}-${CODE_VERSION}/${name}`;
}

export async function removeDrafts(store: ObjectStore, of: Parameters<typeof draftsFolder>[0]): Promise<void> {
  const keys = await keysUnder(store, draftsFolder(of));
  if (keys.length > 0) await store.delete(keys);
}

/** A task writes this last. It lists the task's files, in the order in which they were written. */
export const TASK_RECORD = new Format(z.object({ files: listOf(fileRef.shape) }), { format: 1, layout: "gzip" });

/** Some rows of a CSV table as one gzip member. Members that are joined make one valid gzip file. */
export interface GzippedRows {
  readonly table: string;
  readonly rows: number;
  readonly plainBytes: number;
  readonly bytes: Uint8Array;
}

const CONTENTS = new Format(
  z.object({ members: listOf({ table: text, ...each(number, "rows", "plainBytes", "size") }) }),
  {
    format: 1,
  },
);

/** A line of JSON that lists the members, and then their bytes. */
export function encodeDraft(all: readonly GzippedRows[]): Uint8Array {
  const contents = CONTENTS.encode({ members: all.map(({ bytes, ...member }) => ({ ...member, size: bytes.length })) });
  return withFirstLine(
    contents,
    all.map(({ bytes }) => bytes),
  );
}

export async function readDraft(store: ObjectStore, file: FileRef): Promise<GzippedRows[]> {
  const [contents, members] = splitFirstLine(await getFile(store, file));
  let end = 0;
  return CONTENTS.decode(contents, store.locate(file.key)).members.map(({ size, ...member }) => {
    end += size;
    return { ...member, bytes: members.subarray(end - size, end) };
  });
}
