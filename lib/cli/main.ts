import { Command } from "commander";
import { reportFailure } from "../adapters/command-line.js";
import { tuneHeap } from "../adapters/heap.js";
import { writeFailure } from "../adapters/local/write-failure.js";
import { codeOf } from "../core/errors.js";
import { VERSION } from "../core/version.js";

/** The files of `commands/`, as `--help` lists them: by who uses them. */
const COMMANDS = {
  "To begin:": ["demo", "init", "reconcile", "serve"],
  "For finance:": ["close", "send", "journal", "report", "compare", "verify"],
  "For the platform team:": ["watch", "status", "snooze", "advise", "collect", "doctor", "selftest"],
  "For every team:": ["costs", "explain"],
};

/** Runs the command line, and sets the process's exit code when it fails. */
export async function main(argv: readonly string[]): Promise<void> {
  process.stdout.on("error", (error) => {
    // A reader that has seen enough, such as `head`, closes the pipe.
    if (codeOf(error) !== "EPIPE") process.exitCode = reportFailure(writeFailure("The output", error));
  });
  const program = new Command("gpuledger")
    .description("Turns the cloud bill for GPU nodes into a statement that finance can book.")
    .version(VERSION)
    .exitOverride();
  // Loading only the command that was asked for keeps the others' libraries out of its start-up time.
  const all = Object.entries(COMMANDS).flatMap(([group, names]) => names.map((name) => ({ group, name })));
  const asked = all.filter(({ name }) => name === argv[2]);
  for (const { group, name } of asked.length > 0 ? asked : all) {
    const command: { register(program: Command): void } = await import(`./commands/${name}.js`);
    command.register(program.commandsGroup(group));
  }
  program.helpCommand("help [command]", "show a command's options");
  // The lock library listens for these, and a listener is heard only between stretches of work. Without one the
  // process ends at once, which a store is made to survive.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(signal);
  tuneHeap(100);
  try {
    await program.parseAsync([...argv]);
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}
