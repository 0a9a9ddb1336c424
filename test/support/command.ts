import { Command } from "commander";
import { vi } from "vitest";
import { reportFailure } from "../../lib/adapters/command-line.js";

/** Runs one command in this process, which saves the second that `cli` takes to start Node and load the code. */
export async function command(name: string, ...args: string[]) {
  const { register } = await import(`../../lib/cli/commands/${name}.ts`);
  const program = new Command("gpuledger").exitOverride();
  register(program);
  const printed = { stdout: "", stderr: "" };
  const spies = Object.keys(printed).map((stream) =>
    vi.spyOn(process[stream], "write").mockImplementation((text) => {
      printed[stream] += text;
      return true;
    }),
  );
  vi.stubEnv("TZ", "Asia/Kolkata");
  try {
    await program.parseAsync([name, ...args], { from: "user" }).catch((error) => {
      process.exitCode = reportFailure(error);
    });
    return { status: process.exitCode ?? 0, ...printed };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}
