import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Command } from "commander";
import { FolderStore } from "../../adapters/local/folder-store.js";
import { temporaryFolder } from "../../adapters/local/temporary.js";
import { compare, type WhatIf } from "../../pipeline/inspect/compare.js";
import { renderComparison } from "../../render/compare.js";
import { terminalStyle } from "../../render/terminal.js";
import { addCommand, print, readPolicy } from "../options.js";
import { addReconcileFlags, type ReconcileOptions, reconcileLocally } from "../reconciling.js";
import { storedRun } from "../stored-run.js";

export function register(program: Command): void {
  const description = "show what each team would have paid under another policy, and write nothing";
  addReconcileFlags(addCommand(program, "compare", description)).action(async (options: ReconcileOptions) => {
    const other = await readPolicy(options.policy);
    const result = await compare(await storedRun(options), other, whatIf(options));
    print(options, result, () =>
      renderComparison(result, options.policy ?? "the default policy", terminalStyle(process.stdout)),
    );
  });
}

function whatIf(options: ReconcileOptions): WhatIf {
  return async ({ source }, prepare) => {
    const folder = await temporaryFolder();
    const [scratch, policy] = [join(folder, "store"), join(folder, "policy.yaml")];
    try {
      await writeFile(policy, source);
      await prepare(new FolderStore(scratch));
      return (await reconcileLocally({ ...options, policy, scratch })).run;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  };
}
