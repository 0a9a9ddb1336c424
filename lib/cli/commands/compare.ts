import type { Command } from "commander";
import { inTemporaryFolder } from "../../adapters/local/temporary.js";
import { InputError } from "../../core/errors.js";
import { addMonths } from "../../core/time.js";
import { correctionsBetween } from "../../domain/advice/corrections.js";
import { compare } from "../../pipeline/inspect/compare.js";
import { renderComparison, renderCorrections } from "../../render/compare.js";
import { readMonths } from "../../store/months.js";
import { statementJson } from "../../store/schemas/statement.js";
import { openStoredMonth } from "../open-month.js";
import { print } from "../print.js";
import { addReconcileCommand, policyOf, type ReconcileOptions, reconcileLocally } from "../reconciling.js";

export function register(program: Command): void {
  const description = "show what each team would have paid under another policy, and write nothing";
  addReconcileCommand(program, "compare", description)
    .option("--as-corrections", "print the policy's `corrections` that would put a closed month right")
    .action(async (options: ReconcileOptions & { readonly asCorrections?: boolean }) => {
      const { store, run } = await openStoredMonth(options);
      const other = policyOf({ deployment: run.policy.deployment, ...options });
      if (options.asCorrections && !run.statement.closed) {
        throw new InputError("--as-corrections", `${run.month} is still open.`, "Reconcile it with the right policy.");
      }
      const { statement, baseline, comparison } = await compare(run, other, (policy) =>
        inTemporaryFolder(async (scratch) => (await reconcileLocally({ ...options, scratch }, policy)).run),
      );
      const result = { ...statementJson(statement), comparison };
      if (!options.asCorrections) {
        return print(options, result, (style) =>
          renderComparison(statement, comparison, options.policy ?? "the default policy", style),
        );
      }
      const lastClosed = (await readMonths(store)).findLast((each) => each.statement.closed) ?? run;
      const corrections = correctionsBetween({ baseline, other: statement }, other, addMonths(lastClosed.month, 1));
      const { entries, unmoved } = corrections;
      print(options, { ...result, corrections: entries, unmoved }, () => renderCorrections(statement, corrections));
    });
}
