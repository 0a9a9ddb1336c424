// Keeps a closed month's documents as they were published.

import { groupBy, mapLimited } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import { type DocumentIndex, EVIDENCE_HASHES, keysOf, RECEIPT } from "../../store/documents.js";
import { type FileRef, getFile, unlessUnreadable } from "../../store/files.js";
import { documentsFolder, receiptKey, tableOfKey } from "../../store/layout.js";
import type { TextMessage } from "../../store/messages.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";

/**
 * The documents of a month's receipt that are still there, by `tableOfKey`. They must not be written again, since a later
 * gpuledger would lay them out anew. It may also cut a table elsewhere, so a table that lacks a part counts as lost.
 *
 * @returns Undefined if there is no receipt.
 */
export async function publishedOf(store: ObjectStore, run: Run): Promise<Map<string, FileRef[]> | undefined> {
  const receipt = run.statement.closed && (await RECEIPT.find(store, receiptKey(run.month)));
  if (!receipt) return undefined;
  const there = new Set(await keysUnder(store, documentsFolder(run.statement)));
  const documents = groupBy(receipt.value.documents, ({ key }) => tableOfKey(key));
  return new Map([...documents].filter(([, parts]) => parts.every(({ key }) => there.has(key))));
}

/** @throws UnreadableFile if an attachment is not as a receipt records it. */
export async function requireAsPublished(
  store: ObjectStore,
  documents: readonly FileRef[],
  messages: readonly TextMessage[],
): Promise<void> {
  const attached = new Set(messages.flatMap(({ mail }) => mail?.attachments.map(({ key }) => key) ?? []));
  for (const file of documents) {
    if (attached.has(file.key)) await getFile(store, file, "Restore it, or delete it and it is written again.");
  }
}

/** @param known Hashes that stand, so that a document which was changed since is still found out. By default, the evidence's. */
export async function receiptFor(
  store: ObjectStore,
  index: DocumentIndex,
  known?: readonly FileRef[],
): Promise<Uint8Array> {
  const { month, evidence } = index;
  const ofEvidence = async (key: string) => (await EVIDENCE_HASHES.read(store, key).catch(unlessUnreadable))?.documents;
  const hashes = known ?? (evidence === undefined ? undefined : await ofEvidence(evidence));
  return RECEIPT.encode({ month, documents: await hashesOf(store, keysOf(index), hashes) });
}

/** @param known Only the files that it lacks are read. */
export function hashesOf(
  store: ObjectStore,
  keys: readonly string[],
  known: readonly FileRef[] = [],
): Promise<FileRef[]> {
  const byKey = new Map(known.map((file) => [file.key, file]));
  return mapLimited(keys, 2, async (key) => byKey.get(key) ?? { key, sha256: sha256(await getFile(store, key)) });
}
