import { readNamedFile } from "../adapters/local/named-file.js";
import { decodeText } from "../core/input/decode.js";
import { parsePolicy } from "../domain/policy/parse.js";
import type { Policy } from "../domain/policy/schema.js";

/** The policy at `--policy`, or the defaults. */
export function policyOrDefaults(path: string | undefined): Policy {
  if (path === undefined) return parsePolicy("");
  return parsePolicy(decodeText(readNamedFile(path, "Check the path given to --policy.")), path);
}
