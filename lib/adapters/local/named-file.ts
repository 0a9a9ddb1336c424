import { readFileSync, statSync } from "node:fs";
import { codeOf, InputError, messageOf } from "../../core/errors.js";

/** Reads a file that the user has named, in a flag or a config. */
export function readNamedFile(path: string, mend: string): Buffer {
  try {
    if (statSync(path).size > 128 * 2 ** 20) throw new Error("it is over 128 MiB");
    return readFileSync(path);
  } catch (error) {
    const problem = codeOf(error) === "ENOENT" ? "there is no such file." : `cannot be read: ${messageOf(error)}.`;
    throw new InputError(path, problem, mend);
  }
}
