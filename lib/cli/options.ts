import { readFile, stat } from "node:fs/promises";
import { type Command, InvalidArgumentError } from "commander";
import { clock } from "../adapters/clock.js";
import { codeOf, InputError, messageOf } from "../core/errors.js";
import { decodeText } from "../core/input/text.js";
import { type Instant, isMonth, type Month, parseTime } from "../core/time.js";
import { parsePolicy } from "../domain/policy/parse.js";
import type { Policy } from "../domain/policy/schema.js";

const MAX_FILE_BYTES = 128 * 2 ** 20;

/** The flags that every command takes. */
export interface CommonOptions {
  readonly json?: boolean;
  readonly asOf: Instant;
}

/** Adds a command that takes `--json` and `--as-of`. */
export function addCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option("--json", "print one JSON document, and nothing else on stdout")
    .option("--as-of <time>", "stand in for now", timeArgument)
    .hook("preAction", (command) => {
      command.setOptionValue("asOf", command.getOptionValue("asOf") ?? clock());
    });
}

export function timeArgument(text: string): Instant {
  const instant = parseTime(text);
  if (instant === undefined) throw new InvalidArgumentError("Write a UTC time such as 2026-10-17T09:00:00Z.");
  return instant;
}

export function monthArgument(text: string): Month {
  if (!isMonth(text)) throw new InvalidArgumentError("Write a month such as 2026-10.");
  return text;
}

/** Prints a command's result: as JSON under `--json`, else as a person reads it. */
export function print(options: Pick<CommonOptions, "json">, result: unknown, render: () => string): void {
  process.stdout.write(`${options.json ? JSON.stringify(result, null, 2) : render().trimEnd()}\n`);
}

/** Reads the text file that a flag names. */
export async function readText(path: string, flag: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is over 128 MiB");
    return decodeText(await readFile(path));
  } catch (error) {
    const problem = codeOf(error) === "ENOENT" ? "there is no such file." : `cannot be read: ${messageOf(error)}.`;
    throw new InputError(path, problem, `Check the path given to ${flag}.`);
  }
}

/** The policy at `--policy`, or the defaults. */
export async function readPolicy(path: string | undefined): Promise<Policy> {
  return path === undefined ? parsePolicy("") : parsePolicy(await readText(path, "--policy"), path);
}
