import { codeOf, Refusal } from "../../core/errors.js";

const NO_PERMISSION = "permission was refused. Check the folder's owner and mode";
const REASONS = new Map<unknown, string>([
  ["ENOSPC", "the disk is full. Free some space"],
  ["EDQUOT", "the disk quota is used up. Free some space"],
  ["EROFS", "the file system is read-only. Choose another folder"],
  ["EACCES", NO_PERMISSION],
  ["EPERM", NO_PERMISSION],
]);

/** A system's refusal of a write, in words that say where and what to do. Any other error is returned as it is. */
export function writeFailure(place: string, error: unknown): unknown {
  const reason = REASONS.get(codeOf(error));
  if (reason === undefined) return error;
  return new Refusal(`${place} cannot be written: ${reason}, and run the command again.`, { cause: error });
}
