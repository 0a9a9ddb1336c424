import { hash } from "node:crypto";
import { formatExact, isMoney } from "./money.js";

export function sha256(content: Uint8Array | string): string {
  return hash("sha256", content);
}

/** A hash of plain data, amounts included. Statements show one as the version of their rules, so its form is fixed. */
export function hashOf(value: unknown): string {
  return sha256(JSON.stringify(value, (_, each) => (isMoney(each) ? { $usd: formatExact(each) } : each)));
}
