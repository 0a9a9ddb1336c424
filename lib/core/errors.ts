/** A mistake in what the user gave us. The CLI exits with 2; a Lambda does not retry it. */
export class InputError extends Error {
  override readonly name: string = "InputError";

  /**
   * @param place The file, with the line or key where that is known.
   * @param problem What is wrong there.
   * @param mend What to do next.
   */
  constructor(
    readonly place: string,
    readonly problem: string,
    readonly mend: string,
  ) {
    super(`${place}: ${problem}\n${mend}`);
  }
}

/** The answer to a valid request is no: a month that cannot close, a store that does not verify. Exit 1. */
export class Refusal extends Error {
  override readonly name: string = "Refusal";
}

/** Checks something that no input should be able to make false. */
export function invariant(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(`Internal check failed: ${message}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}
