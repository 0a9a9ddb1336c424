import { rm } from "node:fs/promises";
import type { Command } from "commander";
import { addCommand, print } from "../../adapters/command-line.js";
import { temporaryFolder } from "../../adapters/local/temporary.js";
import type { Policy } from "../../domain/policy/schema.js";
import { compare } from "../../pipeline/inspect/compare.js";
import { renderComparison } from "../../render/compare.js";
import { terminalStyle } from "../../render/terminal.js";
import type { Run } from "../../store/schemas/run.js";
import { statementJson } from "../../store/schemas/statement.js";
import { openStoredMonth } from "../open-month.js";
import { readPolicy } from "../options.js";
import { addReconcileFlags, type ReconcileOptions, reconcileLocally } from "../reconciling.js";

export function register(program: Command): void {
  const description = "show what each team would have paid under another policy, and write nothing";
  addReconcileFlags(addCommand(program, "compare", description)).action(async (options: ReconcileOptions) => {
    const other = await readPolicy(options.policy);
    const { run } = await openStoredMonth(options);
    const { statement, comparison } = await compare(run, other, (policy) => whatIf(options, policy));
    print(options, { ...statementJson(statement), comparison }, () =>
      renderComparison(statement, comparison, options.policy ?? "the default policy", terminalStyle(process.stdout)),
    );
  });
}

async function whatIf(options: ReconcileOptions, policy: Policy): Promise<Run> {
  const scratch = await temporaryFolder();
  try {
    return (await reconcileLocally({ ...options, scratch }, policy)).run;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
