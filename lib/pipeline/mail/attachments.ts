import { posix } from "node:path";
import { gzipSync } from "node:zlib";
import { total } from "../../core/collections.js";
import type { DocumentIndex, DocumentSet } from "../../store/documents.js";
import { getFile } from "../../store/files.js";
import { documentsFolder, teamSlug } from "../../store/layout.js";
import type { Audience } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";

/** SES takes 40 MB, but many mail servers stop at 10 MB, and base64 adds over a third. */
export const MAX_ATTACHED_BYTES = 7_000_000;

interface File {
  readonly key: string;
  /** Ends in `.gz` where the key does not if the file is to be compressed on the way. */
  readonly name: string;
  readonly size: number;
}

/** Undefined for a team that is not on the month's statement. */
export function documentsFor(index: DocumentIndex, audience: Audience): DocumentSet | undefined {
  return audience.kind === "team" ? index.teams.find(({ team }) => team === audience.team) : index[audience.kind];
}

/** Makes a function that picks as many of a reader's documents as a mail can carry. */
export async function attachmentChooser(store: ObjectStore, index: DocumentIndex, platform: string) {
  const sizes = new Map((await store.list(documentsFolder(index))).map(({ key, size }) => [key, size]));
  return async (audience: Audience): Promise<{ attachments: File[]; tooLarge: string[] }> => {
    const attachments: File[] = [];
    const tooLarge: string[] = [];
    const fits = (files: readonly File[]): boolean =>
      total([...attachments, ...files], (file) => file.size) <= MAX_ATTACHED_BYTES;
    for (const named of filesFor(index, audience, platform)) {
      const files = named.map((file) => ({ ...file, size: sizes.get(file.key) ?? 0 }));
      const smallest = fits(files) ? files : await Promise.all(files.map((file) => compressed(store, file)));
      if (fits(smallest)) attachments.push(...smallest);
      else tooLarge.push(...files.map(({ key }) => key));
    }
    return { attachments, tooLarge };
  };
}

/** Most wanted first. The parts of one table stay together, since some of them would pass for the whole. */
function filesFor(index: DocumentIndex, audience: Audience, platform: string): Omit<File, "size">[][] {
  const reader = audience.kind === "team" ? `-${teamSlug(audience.team)}` : "";
  const named = (prefix: string) => (key: string) => ({ key, name: `${prefix}-${posix.basename(key)}` });
  const own = documentsFor(index, audience);
  const ownFiles = [own?.pdf ? [own.pdf] : [], own?.csv ?? []].map((keys) =>
    keys.map(named(`gpu-${index.month}${reader}`)),
  );
  if (audience.kind !== "team" || audience.team !== platform) return ownFiles;
  const idle = [index.platform.pdf ?? [], index.platform.csv].flat().map(named(`gpu-${index.month}`));
  return [...ownFiles.slice(0, 1), idle, ...ownFiles.slice(1)];
}

async function compressed(store: ObjectStore, file: File): Promise<File> {
  if (!file.key.endsWith(".csv")) return file;
  return { ...file, name: `${file.name}.gz`, size: gzipSync(await getFile(store, file.key)).length };
}
