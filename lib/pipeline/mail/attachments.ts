import { gzipSync } from "node:zlib";
import { total } from "../../core/collections.js";
import { withHtmlNotice, withTextNotice } from "../../render/statement-notice.js";
import { type DocumentIndex, documentsFolder, documentsFor, teamSlug } from "../../store/document-index.js";
import { getBytes } from "../../store/files.js";
import type { Run } from "../../store/runs.js";
import type { ObjectStore } from "../ports.js";
import { mailBodies } from "../publish/pages.js";
import type { Audience, TextMessage } from "./notifier.js";

/** SES takes 40 MB, but many mail servers stop at 10 MB, and base64 adds over a third. */
export const MAX_ATTACHED_BYTES = 7_000_000;

interface File {
  readonly key: string;
  /** Ends in `.gz` where the key does not if the file is to be compressed on the way. */
  readonly name: string;
  readonly size: number;
}

/**
 * Gives each message its reader's statement as HTML, and as many of that reader's documents as a mail can carry.
 *
 * @param reasons Why the month is not closed. They can name any team, so only finance is told.
 */
export async function withDocuments(
  store: ObjectStore,
  { run, index, reasons }: { run: Run; index: DocumentIndex; reasons: readonly string[] },
  messages: readonly TextMessage[],
): Promise<TextMessage[]> {
  const htmlFor = await mailBodies(store, run);
  const sizes = new Map((await store.list(documentsFolder(index))).map(({ key, size }) => [key, size]));
  const enclosed: TextMessage[] = [];
  for (const message of messages) {
    const { audience } = message;
    const sets = filesFor(index, audience, run.statement.platform).map((files) =>
      files.map((file) => ({ ...file, size: sizes.get(file.key) ?? 0 })),
    );
    const { attached, leftOut } = await pack(store, sets);
    const notices = [
      ...(audience.kind === "finance" ? reasons : []),
      ...leftOut.map(({ key }) => `Too large to attach: ${store.locate(key)}`),
    ];
    const html = htmlFor(audience);
    const page = documentsFor(index, audience)?.page;
    const where = page === undefined ? "" : `\nThe page, with its PDF and CSV beside it: ${store.locate(page)}\n`;
    enclosed.push({
      ...message,
      body: withTextNotice(message.body, audience.kind === "finance" ? reasons : []) + where,
      mail: {
        html: html && withHtmlNotice(html, notices),
        attachments: attached.map(({ key, name }) => ({ key, name })),
      },
    });
  }
  return enclosed;
}

/** Most wanted first. The parts of one table stay together, since some of them would pass for the whole. */
function filesFor(index: DocumentIndex, audience: Audience, platform: string): Omit<File, "size">[][] {
  const reader = audience.kind === "team" ? `-${teamSlug(audience.team)}` : "";
  const named = (prefix: string) => (key: string) => ({
    key,
    name: `${prefix}-${key.slice(key.lastIndexOf("/") + 1)}`,
  });
  const own = documentsFor(index, audience);
  const ownFiles = [own?.pdf ? [own.pdf] : [], own?.csv ?? []].map((keys) =>
    keys.map(named(`gpu-${index.month}${reader}`)),
  );
  if (audience.kind !== "team" || audience.team !== platform) return ownFiles;
  const idle = [index.platform.pdf ?? [], index.platform.csv].flat().map(named(`gpu-${index.month}`));
  return [...ownFiles.slice(0, 1), idle, ...ownFiles.slice(1)];
}

async function pack(store: ObjectStore, sets: readonly File[][]): Promise<{ attached: File[]; leftOut: File[] }> {
  const attached: File[] = [];
  const leftOut: File[] = [];
  const fits = (files: readonly File[]): boolean =>
    total([...attached, ...files], (file) => file.size) <= MAX_ATTACHED_BYTES;
  for (const files of sets) {
    const smallest = fits(files) ? files : await Promise.all(files.map((file) => compressed(store, file)));
    (fits(smallest) ? attached : leftOut).push(...smallest);
  }
  return { attached, leftOut };
}

async function compressed(store: ObjectStore, file: File): Promise<File> {
  if (!file.key.endsWith(".csv")) return file;
  return { ...file, name: `${file.name}.gz`, size: gzipSync(await getBytes(store, file.key)).length };
}
