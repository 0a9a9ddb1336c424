import { mapLimited } from "../../core/collections.js";
import { InputError, messageOf } from "../../core/errors.js";
import { decodeText } from "../../core/input/decode.js";
import { tooLarge, unpacked } from "../../core/input/gzip.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { UnitFiles } from "../ports.js";

const MAX_UNITS_BYTES = 64 * 2 ** 20;
const MEND = "Write it again, or split it by month.";

/** Every `.csv` and `.csv.gz` under a prefix. */
export function unitsIn(store: ObjectStore, prefix: string): UnitFiles {
  return async () => {
    const files = (await store.list(prefix)).filter(({ key }) => /\.csv(\.gz)?$/i.test(key));
    return mapLimited(files, 8, async ({ key, size }) => {
      const place = store.locate(key);
      if (size > MAX_UNITS_BYTES) throw new InputError(place, `${tooLarge(MAX_UNITS_BYTES)}.`, MEND);
      return { place, text: unitsText((await store.get(key))?.body ?? new Uint8Array(), place) };
    });
  };
}

export function unitsText(bytes: Uint8Array, place: string): string {
  try {
    return decodeText(unpacked(bytes, place, MAX_UNITS_BYTES));
  } catch (error) {
    throw new InputError(place, `${messageOf(error)}.`, MEND);
  }
}
