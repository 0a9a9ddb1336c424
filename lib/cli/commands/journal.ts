import { type Command, Option } from "commander";
import { addCommand, type CommonOptions, tellUser } from "../../adapters/command-line.js";
import { present } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import type { Month } from "../../core/time.js";
import { requireMonths } from "../../domain/costs/answer.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { coverageOf } from "../../domain/costs/summaries.js";
import { JOURNAL_PRESETS, type JournalPreset } from "../../domain/policy/journal.js";
import type { Policy } from "../../domain/policy/schema.js";
import { issuedBefore, journalSources } from "../../pipeline/costs/journal.js";
import { missingSentences } from "../../render/coverage.js";
import { type JournalSource, journalCsv, journalFiles, journalFor } from "../../render/tables/journal.js";
import { monthOption, openStores, storesOption } from "../open-month.js";
import { policyOrDefaults } from "../policy.js";
import { print } from "../print.js";

interface JournalOptions extends CommonOptions {
  readonly month: Month;
  readonly store: string[];
  readonly preset?: JournalPreset;
  readonly policy?: string;
  readonly forecast?: boolean;
  readonly part?: string;
}

export function register(program: Command): void {
  addCommand(program, "journal", "print a month's journal as CSV, for the general ledger")
    .addOption(monthOption())
    .addOption(storesOption())
    .addOption(new Option("--preset <system>", "the layout that this system imports").choices(JOURNAL_PRESETS))
    .option("--policy <file>", "take the accounts and the layout from this policy; a closed month keeps its rate")
    .option("--forecast", "in a running month's accrual, include the forecast to its end")
    .option("--part <number>", "print only this file, where the system takes fewer lines than there are")
    .action(async (options: JournalOptions) => {
      const { month, part } = options;
      const { summaries } = await openStores(options.store);
      requireMonths(summaries, monthPeriod(month));
      const { provisional, missing } = coverageOf(summaries, monthPeriod(month));
      const given = options.policy === undefined ? undefined : policyOrDefaults(options.policy);
      const sources = (await journalSources(summaries, month)).map((source) => ({
        ...source,
        policy: policyFor(source, given, options),
      }));
      const journal = journalFor(sources, provisional);
      if (!journal) {
        const mend = `Add ${month} to \`statements.currency.rates\`, and reconcile or name the policy with --policy.`;
        throw new InputError("statements.currency", `there is no exchange rate for ${month}.`, mend);
      }
      const files = journalFiles(journal);
      const csv = part === undefined ? journalCsv(journal) : files[Number(part) - 1];
      if (csv === undefined)
        throw new InputError("--part", `there is no part ${part}.`, `Name one from 1 to ${files.length}.`);
      const warnings = present([
        ...missingSentences(missing, summaries),
        summaries.length > 1 && issuedBefore(sources),
        sources.some(({ statement }) => statement.mode === "showback") &&
          "The month is in showback mode, so this journal is only a trial.",
        files.length > 1 &&
          part === undefined &&
          `One file may have ${journal.layout.maxLines} lines. Write ${files.length} files, with --part 1 and so on.`,
      ]);
      for (const warning of warnings) tellUser(`warning: ${warning}`);
      if (options.json) print(options, { format: 1, month, journals: journal.entries }, () => "");
      else process.stdout.write(csv);
    });
}

function policyFor(
  { policy, statement }: JournalSource,
  given: Policy | undefined,
  { preset, forecast }: JournalOptions,
): Policy {
  const { journal } = (given ?? policy).statements;
  const isFrozen = statement.closed && policy.statements.currency?.rates[statement.month] !== undefined;
  const { currency } = (isFrozen ? policy : (given ?? policy)).statements;
  // Columns that were written for another layout would not fit this one.
  const layout = preset && preset !== journal.preset ? { preset, columns: undefined } : {};
  return {
    ...policy,
    statements: {
      ...policy.statements,
      currency,
      journal: { ...journal, ...layout, forecast: forecast ?? journal.forecast },
    },
  };
}
