import { tellUser } from "../adapters/command-line.js";
import { readNamedFile } from "../adapters/local/named-file.js";
import { decodeText } from "../core/input/decode.js";
import { parsePolicy } from "../domain/policy/parse.js";
import type { Policy } from "../domain/policy/schema.js";

/** The policy at `--policy`, or the defaults. */
export function policyOrDefaults(path: string | undefined): Policy {
  if (path === undefined) return parsePolicy("");
  const policy = parsePolicy(decodeText(readNamedFile(path, "Check the path given to --policy.")), path);
  for (const warning of policy.warnings) tellUser(`warning: ${warning}`);
  return policy;
}
