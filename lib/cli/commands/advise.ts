import type { Command } from "commander";
import { InputError } from "../../core/errors.js";
import type { Month } from "../../core/time.js";
import { reviewForTeam } from "../../domain/advice/review.js";
import { ownership } from "../../domain/policy/ownership.js";
import { readReview } from "../../pipeline/inspect/advise.js";
import { renderAdvice } from "../../render/advice.js";
import { renderOutlook } from "../../render/advice-outlook.js";
import { terminalStyle } from "../../render/terminal.js";
import { policyOf, type Run } from "../../store/runs.js";
import { addCommand, type CommonOptions, monthArgument, print } from "../options.js";
import { storedRun } from "../stored-run.js";

interface AdviseOptions extends CommonOptions {
  readonly month: Month;
  readonly store: string;
  readonly team?: string;
  readonly all?: boolean;
}

export function register(program: Command): void {
  addCommand(program, "advise", "list savings, each with its evidence and monthly amount")
    .requiredOption("--month <YYYY-MM>", "a month that has been reconciled", monthArgument)
    .requiredOption("--store <dir>", "where the ledger is kept: a folder or an s3:// URL")
    .option("--team <name>", "only that team's advice, which names no other team")
    .option("--all", "print every item in full, and not just the first ten")
    .action(async (options: AdviseOptions) => {
      const { store, run } = await storedRun(options);
      const team = options.team === undefined ? undefined : teamIn(run, options.team);
      const review = await readReview(store, run);
      const style = terminalStyle(process.stdout);
      if (team === undefined) {
        print(options, review, () => `${renderAdvice(review, style, options)}\n\n${renderOutlook(review, style)}`);
      } else {
        const own = reviewForTeam(review, team);
        print(options, own, () => renderAdvice(own, style, options));
      }
    });
}

function teamIn(run: Run, written: string): string {
  const team = ownership(policyOf(run)).team(written);
  const names = run.statement.teams.map(({ name }) => name);
  if (names.includes(team)) return team;
  throw new InputError("--team", `${run.month} has no team "${written}".`, `Name one of: ${names.sort().join(", ")}.`);
}
