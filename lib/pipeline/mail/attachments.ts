import { posix } from "node:path";
import { present, total } from "../../core/collections.js";
import type { Month } from "../../core/time.js";
import type { DocumentIndex, DocumentSet } from "../../store/documents.js";
import { getFile } from "../../store/files.js";
import { packedCopyKey, tableOfKey, teamSlug } from "../../store/layout.js";
import type { Audience } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";
import { gzipAttachment } from "../publish/csv-parts.js";

/** SES takes 40 MB, but many mail servers stop at 10 MB, and base64 adds over a third. */
export const MAX_ATTACHED_BYTES = 7_000_000;

interface File {
  readonly key: string;
  /** Ends in `.gz` where the key does not if the file is to be compressed on the way. */
  readonly name: string;
  readonly size: number;
}

/** The documents of a month, or of a consolidated statement. */
export interface Attachable extends Pick<DocumentIndex, "finance" | "teams"> {
  readonly platform?: DocumentSet;
  readonly folder: string;
  /** What the names of the attachments start with. */
  readonly stem: string;
}

/** Where there are several deployments, a file's name says which one it is from. */
export function stemOf(month: Month, deployment: string | undefined): string {
  return present(["gpu", deployment, month]).join("-");
}

/** Undefined for a team that is not on the statement. */
export function documentsFor(index: Attachable, audience: Audience): DocumentSet | undefined {
  return audience.kind === "team" ? index.teams.find(({ team }) => team === audience.team) : index[audience.kind];
}

/** Makes a function that picks as many of a reader's documents as a mail can carry. */
export async function attachmentChooser(store: ObjectStore, index: Attachable, platform: string) {
  const sizes = new Map((await store.list(index.folder)).map(({ key, size }) => [key, size]));
  return async (audience: Audience): Promise<{ attachments: File[]; tooLarge: string[] }> => {
    const attachments: File[] = [];
    const tooLarge: string[] = [];
    const fits = (files: readonly File[]): boolean =>
      total([...attachments, ...files], (file) => file.size) <= MAX_ATTACHED_BYTES;
    const copy = documentsFor(index, audience)?.packedCsv;
    const compressed = async (file: File): Promise<File> => {
      if (!file.key.endsWith(".csv")) return file;
      const name = `${file.name}.gz`;
      if (copy === packedCopyKey(tableOfKey(file.key))) return { key: copy, name, size: sizes.get(copy) ?? 0 };
      return { ...file, name, size: (await gzipAttachment(await getFile(store, file.key))).length };
    };
    for (const named of filesFor(index, audience, platform)) {
      const files = named.map((file) => ({ ...file, size: sizes.get(file.key) ?? 0 }));
      const smallest = fits(files) ? files : await Promise.all(files.map(compressed));
      if (fits(smallest)) attachments.push(...smallest);
      else tooLarge.push(...files.map(({ key }) => key));
    }
    return { attachments, tooLarge };
  };
}

/** Most wanted first. The parts of one table stay together, since some of them would pass for the whole. */
function filesFor(index: Attachable, audience: Audience, platform: string): Omit<File, "size">[][] {
  const reader = audience.kind === "team" ? `-${teamSlug(audience.team)}` : "";
  const named = (prefix: string) => (key: string) => ({ key, name: `${prefix}-${posix.basename(key)}` });
  const own = documentsFor(index, audience);
  const ownFiles = [own?.pdf ? [own.pdf] : [], own?.csv ?? []].map((keys) => keys.map(named(index.stem + reader)));
  if (audience.kind !== "team" || audience.team !== platform) return ownFiles;
  const idle = [index.platform?.pdf ?? [], index.platform?.csv ?? []].flat().map(named(index.stem));
  return [...ownFiles.slice(0, 1), idle, ...ownFiles.slice(1)];
}
