import { InvalidArgumentError } from "commander";
import { readNamedFile } from "../adapters/command-line.js";
import { decodeText } from "../core/input/decode.js";
import { isMonth, type Month } from "../core/time.js";
import { parsePolicy } from "../domain/policy/parse.js";
import type { Policy } from "../domain/policy/schema.js";

export function monthArgument(text: string): Month {
  if (!isMonth(text)) throw new InvalidArgumentError("Write a month such as 2026-10.");
  return text;
}

/** The policy at `--policy`, or the defaults. */
export async function readPolicy(path: string | undefined): Promise<Policy> {
  return path === undefined ? parsePolicy("") : parsePolicy(decodeText(await readNamedFile(path, "--policy")), path);
}
