import { Command, CommanderError } from "commander";
import { collect } from "../lib/collector/collect.js";
import { addCollectCommand } from "../lib/collector/options.js";
import { InputError, messageOf } from "../lib/core/errors.js";
import { VERSION } from "../lib/core/version.js";

// The chart's entry point: the CLI with `collect` as its only command.
const program = new Command("gpuledger").version(VERSION).exitOverride();
addCollectCommand(program).action(collect);
program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    process.stderr.write(`gpuledger: ${messageOf(error)}\n`);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
});
