import { gunzipSync } from "node:zlib";
import isGzip from "is-gzip";
import { codeOf, messageOf } from "../errors.js";
import { BadValue } from "./values.js";

/**
 * A file's content, unpacked if it is gzip. That goes by content, since browsers and sync tools unpack files without
 * renaming them.
 *
 * @param name The file's. No gzip file has no bytes, so one of that name is a write that failed.
 * @throws BadValue
 */
export function unpacked(bytes: Uint8Array, name: string, maxBytes: number): Uint8Array {
  if (bytes.length === 0 && /\.gz$/i.test(name)) throw new BadValue("the file has no bytes, so it was never written");
  try {
    return isGzip(bytes) ? gunzipped(bytes, maxBytes) : bytes;
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw new BadValue(tooLarge(maxBytes));
    throw new BadValue(`the gzip data is cut off or damaged (${messageOf(error)})`);
  }
}

/** One large chunk spares joining thousands of small ones, and its unused end takes no memory. */
export function gunzipped(bytes: Uint8Array, maxOutputLength?: number): Buffer {
  return gunzipSync(bytes, { maxOutputLength, chunkSize: 2 ** 14 + 16 * bytes.length });
}

export function tooLarge(maxBytes: number): string {
  return `the file is over the limit of ${maxBytes / 2 ** 20} MiB unpacked`;
}
