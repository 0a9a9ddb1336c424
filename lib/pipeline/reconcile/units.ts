import { gunzipSync } from "node:zlib";
import { mapLimited } from "../../core/collections.js";
import { InputError, messageOf } from "../../core/errors.js";
import { decodeText } from "../../core/input/text.js";
import type { ObjectStore, UnitFiles } from "../ports.js";

const MAX_UNITS_BYTES = 64 * 2 ** 20;
const MEND = "Write it again, or split it by month.";

/** Every `.csv` and `.csv.gz` under a prefix. */
export function unitsIn(store: ObjectStore, prefix: string): UnitFiles {
  return async () => {
    const files = (await store.list(prefix)).filter(({ key }) => /\.csv(\.gz)?$/i.test(key));
    return mapLimited(files, 8, async ({ key, size }) => {
      const place = store.locate(key);
      if (size > MAX_UNITS_BYTES) throw new InputError(place, "the file is over 64 MiB.", MEND);
      return { place, text: unitsText((await store.get(key))?.body ?? new Uint8Array(), place) };
    });
  };
}

export function unitsText(bytes: Uint8Array, place: string): string {
  try {
    return decodeText(bytes[0] === 0x1f ? gunzipSync(bytes, { maxOutputLength: MAX_UNITS_BYTES }) : bytes);
  } catch (error) {
    throw new InputError(place, `the gzip data is damaged or over 64 MiB (${messageOf(error)}).`, MEND);
  }
}
