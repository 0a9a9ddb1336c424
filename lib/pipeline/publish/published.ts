// Keeps a closed month's documents as they were published.

import { mapLimited } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import { type DocumentIndex, keysOf, RECEIPT, storedDocuments } from "../../store/documents.js";
import { type FileRef, getFile } from "../../store/files.js";
import { documentsFolder, receiptKey } from "../../store/layout.js";
import type { TextMessage } from "../../store/messages.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";

/** Has `write` make those of a closed month's documents that are missing. Those that are there stay as they are. */
export async function completeDocuments(
  store: ObjectStore,
  run: Run,
  write: (store: ObjectStore, run: Run) => Promise<DocumentIndex>,
): Promise<DocumentIndex> {
  const stored = await storedDocuments(store, run);
  if (stored) return stored;
  const there = new Set(await keysUnder(store, documentsFolder(run.statement)));
  const receipt = (await RECEIPT.find(store, receiptKey(run.month)))?.value;
  const recorded = receipt?.documents.filter(({ key }) => there.has(key)) ?? [];
  const index = await write(sparingKeys(store, new Set(recorded.map(({ key }) => key))), run);
  if (receipt) await store.put(receiptKey(run.month), await receiptFor(store, index, recorded));
  return index;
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

/** @param recorded Hashes that stand, so that a document which was changed since is still found out. */
export async function receiptFor(
  store: ObjectStore,
  index: DocumentIndex,
  recorded: readonly FileRef[],
): Promise<Uint8Array> {
  return RECEIPT.encode({ month: index.month, documents: await hashesOf(store, keysOf(index), recorded) });
}

export function hashesOf(
  store: ObjectStore,
  keys: readonly string[],
  recorded: readonly FileRef[] = [],
): Promise<FileRef[]> {
  return mapLimited(keys, 2, async (key) => {
    return recorded.find((each) => each.key === key) ?? { key, sha256: sha256(await getFile(store, key)) };
  });
}

/** The store, with some keys neither written nor deleted: a later gpuledger would lay those documents out anew. */
function sparingKeys(store: ObjectStore, spared: ReadonlySet<string>): ObjectStore {
  return {
    linkPrefix: store.linkPrefix,
    locate: (key) => store.locate(key),
    get: (key) => store.get(key),
    list: (prefix) => store.list(prefix),
    folders: (prefix) => store.folders(prefix),
    put: async (key, body, condition) => spared.has(key) || store.put(key, body, condition),
    delete: (keys) => store.delete(keys.filter((key) => !spared.has(key))),
  };
}
