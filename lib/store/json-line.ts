// Stored files that open with a line of JSON, and go on with other bytes.

const LINE_END = 0x0a;

export function withFirstLine(json: Uint8Array, rest: readonly Uint8Array[]): Uint8Array {
  return Buffer.concat([json, Uint8Array.of(LINE_END), ...rest]);
}

export function splitFirstLine(bytes: Uint8Array): [line: Uint8Array, rest: Uint8Array] {
  const end = bytes.indexOf(LINE_END) + 1 || bytes.length;
  return [bytes.subarray(0, end), bytes.subarray(end)];
}
