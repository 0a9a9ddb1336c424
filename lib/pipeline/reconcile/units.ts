import { mapLimited } from "../../core/collections.js";
import { InputError, messageOf } from "../../core/errors.js";
import { decodeText } from "../../core/input/decode.js";
import { tooLarge, unpacked } from "../../core/input/gzip.js";
import { daysOf, type Month } from "../../core/time.js";
import type { TextFile } from "../../domain/statement/units.js";
import { clusterOfUnits } from "../../store/export-keys.js";
import { listUnits } from "../../store/exports.js";
import type { ListedObject, ObjectStore } from "../../store/object-store.js";
import type { UnitFiles } from "../ports.js";

const MAX_UNITS_BYTES = 64 * 2 ** 20;
const MEND = "Write it again, or split it by month.";

/** Every `.csv` and `.csv.gz` under a prefix. */
export function unitsIn(store: ObjectStore, prefix: string): UnitFiles {
  return async () => {
    const files = (await store.list(prefix)).filter(({ key }) => /\.csv(\.gz)?$/i.test(key));
    return readAll(store, files);
  };
}

/** What the clusters' collectors have counted in a month. */
export async function collectedUnits(
  exports: ObjectStore,
  clusters: readonly string[],
  month: Month,
): Promise<TextFile[]> {
  return readAll(exports, (await mapLimited(daysOf(month), 4, (day) => listUnits(exports, clusters, day))).flat());
}

function readAll(store: ObjectStore, files: readonly ListedObject[]): Promise<TextFile[]> {
  return mapLimited(files, 8, async ({ key, size }) => {
    const place = store.locate(key);
    if (size > MAX_UNITS_BYTES) throw new InputError(place, `${tooLarge(MAX_UNITS_BYTES)}.`, MEND);
    const text = unitsText((await store.get(key))?.body ?? new Uint8Array(), place);
    return { place, text, cluster: clusterOfUnits(place) };
  });
}

export function unitsText(bytes: Uint8Array, place: string): string {
  try {
    return decodeText(unpacked(bytes, place, MAX_UNITS_BYTES));
  } catch (error) {
    throw new InputError(place, `${messageOf(error)}.`, MEND);
  }
}
