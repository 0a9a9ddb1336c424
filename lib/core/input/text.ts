const CONTROL = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u;
const CONTROLS = new RegExp(CONTROL, "gu");

/**
 * Replaces control characters, which could move a terminal's cursor or start a new mail header, and halves of
 * surrogate pairs, which UTF-8 cannot hold. Text from outside passes through here where it is read.
 */
export function printable(text: string): string {
  return CONTROL.test(text) ? text.replace(CONTROLS, "\ufffd") : text;
}

/** For prose that a person has laid out over several lines. */
export function oneLine(text: string): string {
  return printable(text.trim().replace(/[ \t\r\n]+/g, " "));
}

/** A column's name without its case, spacing and punctuation, which people and tools vary freely. */
export function squash(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** The text as a regular expression that matches just it. Node 20 has no `RegExp.escape`. */
export function escapedForPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
