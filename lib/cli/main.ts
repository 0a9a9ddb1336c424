import { Command } from "commander";
import { reportFailure } from "../adapters/command-line.js";
import { tuneHeap } from "../adapters/heap.js";
import { writeFailure } from "../adapters/local/write-failure.js";
import { codeOf } from "../core/errors.js";
import { VERSION } from "../core/version.js";

/** The files of `commands/`, in the order of `--help`. */
const COMMANDS =
  "demo serve init reconcile watch status snooze close send costs journal explain advise compare verify collect doctor selftest report".split(
    " ",
  );

/** Runs the command line, and sets the process's exit code when it fails. */
export async function main(argv: readonly string[]): Promise<void> {
  process.stdout.on("error", (error) => {
    // A reader that has seen enough, such as `head`, closes the pipe.
    if (codeOf(error) !== "EPIPE") process.exitCode = reportFailure(writeFailure("The output", error));
  });
  const program = new Command("gpuledger")
    .description("Turns the AWS bill for GPU nodes into a statement that finance can book.")
    .version(VERSION)
    .exitOverride();
  // Loading only the command that was asked for keeps the others' libraries out of its start-up time.
  const asked = COMMANDS.filter((name) => name === argv[2]);
  for (const name of asked.length > 0 ? asked : COMMANDS) {
    const command: { register(program: Command): void } = await import(`./commands/${name}.js`);
    command.register(program);
  }
  // The lock library listens for these, and a listener is heard only between stretches of work. Without one the
  // process ends at once, which a store is made to survive.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(signal);
  tuneHeap();
  try {
    await program.parseAsync([...argv]);
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}
