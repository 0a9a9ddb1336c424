import type { Command } from "commander";
import { print } from "../../adapters/command-line.js";
import { inTemporaryFolder } from "../../adapters/local/temporary.js";
import { compare } from "../../pipeline/inspect/compare.js";
import { renderComparison } from "../../render/compare.js";
import { terminalStyle } from "../../render/terminal.js";
import { statementJson } from "../../store/schemas/statement.js";
import { openStoredMonth } from "../open-month.js";
import { policyOrDefaults } from "../policy.js";
import { addReconcileCommand, type ReconcileOptions, reconcileLocally } from "../reconciling.js";

export function register(program: Command): void {
  const description = "show what each team would have paid under another policy, and write nothing";
  addReconcileCommand(program, "compare", description).action(async (options: ReconcileOptions) => {
    const other = policyOrDefaults(options.policy);
    const { run } = await openStoredMonth(options);
    const { statement, comparison } = await compare(run, other, (policy) =>
      inTemporaryFolder(async (scratch) => (await reconcileLocally({ ...options, scratch }, policy)).run),
    );
    print(options, { ...statementJson(statement), comparison }, () =>
      renderComparison(statement, comparison, options.policy ?? "the default policy", terminalStyle(process.stdout)),
    );
  });
}
