import { Command } from "commander";
import { reportFailure } from "../lib/adapters/command-line.js";
import { collect } from "../lib/collector/collect.js";
import { addCollectCommand } from "../lib/collector/options.js";
import { VERSION } from "../lib/core/version.js";

// The chart's entry point: the CLI with `collect` as its only command.
const program = new Command("gpuledger").version(VERSION).exitOverride();
addCollectCommand(program).action(collect);
program.parseAsync().catch((error: unknown) => {
  process.exitCode = reportFailure(error);
});
