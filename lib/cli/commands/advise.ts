import { type Command, InvalidArgumentError } from "commander";
import { InputError } from "../../core/errors.js";
import { reviewForTeam } from "../../domain/advice/review.js";
import { discount } from "../../domain/policy/advice.js";
import { ownership } from "../../domain/policy/ownership.js";
import { readReview } from "../../pipeline/inspect/advise.js";
import { renderAdvice } from "../../render/advice.js";
import { renderOutlook } from "../../render/advice-outlook.js";
import type { Run } from "../../store/schemas/run.js";
import { addMonthCommand, openStoredMonth, type StoredMonthOptions } from "../open-month.js";
import { print } from "../print.js";

interface AdviseOptions extends StoredMonthOptions {
  readonly team?: string;
  readonly all?: boolean;
  readonly commitmentDiscount?: number;
}

export function register(program: Command): void {
  const description = "list savings, each with its evidence and monthly amount";
  addMonthCommand(program, "advise", description, "a month that has been reconciled")
    .option("--team <name>", "only that team's advice, which names no other team")
    .option("--all", "print every item in full, and not just the first ten")
    .option(
      "--commitment-discount <percent>",
      "what a Savings Plan would take off your on-demand price",
      discountArgument,
    )
    .action(async (options: AdviseOptions) => {
      const { store, run } = await openStoredMonth(options);
      const team = options.team === undefined ? undefined : teamIn(run, options.team);
      const { commitmentDiscount = run.policy.advice.commitmentDiscount } = options;
      const policy = { ...run.policy, advice: { ...run.policy.advice, commitmentDiscount } };
      const review = await readReview(store, { ...run, policy });
      if (team === undefined) {
        print(options, review, (style) => `${renderAdvice(review, style, options)}\n\n${renderOutlook(review, style)}`);
      } else {
        const own = reviewForTeam(review, team);
        print(options, own, (style) => renderAdvice(own, style, options));
      }
    });
}

/** `25%`, or `0.25` as the policy has it. */
function discountArgument(text: string): number {
  const { data } = discount.safeParse(text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text));
  if (data === undefined) throw new InvalidArgumentError("Write a discount above 0% and under 100%, as 25% or 0.25.");
  return data;
}

function teamIn(run: Run, written: string): string {
  const team = ownership(run.policy).team(written);
  const names = run.statement.teams.map(({ name }) => name);
  if (names.includes(team)) return team;
  throw new InputError("--team", `${run.month} has no team "${written}".`, `Name one of: ${names.sort().join(", ")}.`);
}
