import type { Command } from "commander";
import { inTemporaryFolder } from "../../adapters/local/temporary.js";
import { compare } from "../../pipeline/inspect/compare.js";
import { renderComparison } from "../../render/compare.js";
import { statementJson } from "../../store/schemas/statement.js";
import { openStoredMonth } from "../open-month.js";
import { policyOrDefaults } from "../policy.js";
import { print } from "../print.js";
import { addReconcileCommand, type ReconcileOptions, reconcileLocally } from "../reconciling.js";

export function register(program: Command): void {
  const description = "show what each team would have paid under another policy, and write nothing";
  addReconcileCommand(program, "compare", description).action(async (options: ReconcileOptions) => {
    const other = policyOrDefaults(options.policy);
    const { run } = await openStoredMonth(options);
    const { statement, comparison } = await compare(run, other, (policy) =>
      inTemporaryFolder(async (scratch) => (await reconcileLocally({ ...options, scratch }, policy)).run),
    );
    print(options, { ...statementJson(statement), comparison }, (style) =>
      renderComparison(statement, comparison, options.policy ?? "the default policy", style),
    );
  });
}
