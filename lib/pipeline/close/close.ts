import { mapLimited } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import type { Instant } from "../../core/time.js";
import { type DocumentIndex, keysOf, RECEIPT, storedDocuments } from "../../store/documents.js";
import { type FileRef, getFile } from "../../store/files.js";
import { documentsFolder, receiptKey } from "../../store/layout.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { enqueue } from "../mail/deliver.js";
import { statementHeaders, statementMessages } from "../mail/statement-messages.js";
import { withdrawProvisional } from "../mail/waiting-statements.js";
import { writeDocuments } from "../publish/pages.js";
import { type FreezeRequest, freeze } from "./freeze.js";

export interface CloseRequest extends FreezeRequest {
  /** The clock by which mail expires, where `asOf` only stands in for it. */
  readonly now?: Instant;
}

export interface Closed {
  readonly run: Run;
  /** False if it had been closed before. */
  readonly wasOpen: boolean;
  readonly documents: DocumentIndex;
}

/**
 * Freezes a month, writes its documents and queues its statements for `sendWaiting`. Run again, it does only what
 * is left to do, so a close that died at any point is finished by the next.
 *
 * @throws CannotClose
 */
export async function close(store: ObjectStore, request: CloseRequest): Promise<Closed> {
  const { run, wasOpen } = await freeze(store, request);
  const documents = await closedDocuments(store, run);
  if (!(await RECEIPT.find(store, receiptKey(run.month)))) {
    const headers = statementHeaders(run.statement, request.policy ?? run.policy, { now: request.now ?? request.asOf });
    await withdrawProvisional(store, run.month);
    await enqueue(store, "statements", await statementMessages(store, { run, index: documents, reasons: [] }, headers));
    await store.put(receiptKey(run.month), await receiptFor(store, documents, []), { ifAbsent: true });
  }
  return { run, wasOpen, documents };
}

/** A closed month's documents. Those that are missing are written, and those that are there stay as they are. */
export async function closedDocuments(store: ObjectStore, run: Run): Promise<DocumentIndex> {
  const stored = await storedDocuments(store, run);
  if (stored) return stored;
  const there = new Set(await keysUnder(store, documentsFolder(run.statement)));
  const receipt = (await RECEIPT.find(store, receiptKey(run.month)))?.value;
  const recorded = receipt?.documents.filter(({ key }) => there.has(key)) ?? [];
  const index = await writeDocuments(sparingKeys(store, new Set(recorded.map(({ key }) => key))), run);
  if (receipt) await store.put(receiptKey(run.month), await receiptFor(store, index, recorded));
  return index;
}

/** @param recorded Hashes that stand, so that a document which was changed since is still found out. */
async function receiptFor(store: ObjectStore, index: DocumentIndex, recorded: readonly FileRef[]): Promise<Uint8Array> {
  const documents = await mapLimited(keysOf(index), 2, async (key) => {
    return recorded.find((each) => each.key === key) ?? { key, sha256: sha256(await getFile(store, key)) };
  });
  return RECEIPT.encode({ month: index.month, documents });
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
