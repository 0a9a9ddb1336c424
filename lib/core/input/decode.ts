import Encoding from "encoding-japanese";
import iconv from "iconv-lite";
import { chardet } from "jschardet";

/** What editors, Windows and spreadsheets save text as. */
const ENCODINGS = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"];

/** The decoder's names for them. It tells the byte order of UTF-16 by itself, and is fastest on ASCII as UTF-8. */
const DECODER_NAMES: Readonly<Record<string, string>> = {
  ascii: "utf-8",
  "utf-16-le": "utf-16",
  "utf-16-be": "utf-16",
};

const JSON_DECODERS: Readonly<Record<string, string>> = { UTF16: "utf-16", ASCII: "binary", UTF8: "utf-8" };

export function encodingOf(bytes: Uint8Array): string {
  const name = chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: bytes.length + 1 }).encoding ?? "utf-8";
  return DECODER_NAMES[name] ?? name;
}

/**
 * Like `decodeText`, with a detector that is fast enough for gigabytes of exports. It can be misled by control
 * characters, which JSON allows only as escapes.
 */
export function decodeJsonText(bytes: Uint8Array): string {
  return iconv.decode(bytes, JSON_DECODERS[Encoding.detect(bytes, ["UTF16", "ASCII", "UTF8"]) || ""] ?? "cp1252");
}

/** The text of a file, without its byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  return iconv.decode(bytes, encodingOf(bytes));
}
