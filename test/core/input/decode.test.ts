import { describe, expect, test } from "vitest";
import { decodeJsonText, decodeText } from "../../../lib/core/input/decode.js";

const BOM = "\ufeff";
const utf8 = (text) => Buffer.from(text);
const utf16le = (text) => Buffer.from(text, "utf16le");
const utf16be = (text) => utf16le(text).swap16();
/** Windows-1252 is Latin-1, but for the signs that it puts at 0x80 to 0x9f. */
const SIGNS = { "€": "\x80", "‘": "\x91", "’": "\x92", "“": "\x93", "”": "\x94", "–": "\x96" };
const windows1252 = (text) => Buffer.from([...text].map((each) => SIGNS[each] ?? each).join(""), "latin1");

const PLAIN = "team,quantity\nsearch,1\n";
const ONE_ACCENT = "team,quantity\ncafé,1\n";
const SIGNED = "team,note\nsearch,“it’s €5” – ‘net’\n";
const LATE_ACCENT = `${"search,1234\n".repeat(26_000)}café,1\n`;

describe.each([decodeText, decodeJsonText])("%o", (decode) => {
  describe.each([
    ["UTF-8", utf8],
    ["UTF-16 LE", utf16le],
    ["UTF-16 BE", utf16be],
  ])("%s", (_, encode) => {
    test.each([
      ["plain text", PLAIN],
      ["one accent", ONE_ACCENT],
      ["a euro sign and curly quotes", SIGNED],
      ["other scripts", "team,quantity\n検索,1\nпоиск 😀,2\n"],
      ["a first accent after 300 KB", LATE_ACCENT],
    ])("is read with and without a byte-order mark: %s", (_, text) => {
      expect(decode(encode(BOM + text))).toBe(text);
      expect(decode(encode(text))).toBe(text);
    });
  });

  test.each([
    ["one accent in a short file", ONE_ACCENT],
    ["an accent as the last byte", "team\ncafé"],
    ["a euro sign and curly quotes", SIGNED],
    ["a first accent after 300 KB", LATE_ACCENT],
  ])("Windows-1252 is read: %s", (_, text) => {
    expect(decode(windows1252(text))).toBe(text);
  });

  test.each([
    ["no bytes", utf8("")],
    ["a UTF-8 byte-order mark alone", utf8(BOM)],
    ["a UTF-16 byte-order mark alone", utf16le(BOM)],
  ])("a file of %s has no text", (_, bytes) => {
    expect(decode(bytes)).toBe("");
  });
});
