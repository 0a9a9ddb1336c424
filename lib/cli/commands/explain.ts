import { type Command, InvalidArgumentError, Option } from "commander";
import { timeArgument } from "../../adapters/command-line.js";
import { InputError } from "../../core/errors.js";
import { hourStart, monthInterval, overlapSeconds } from "../../core/time.js";
import { MAX_GROUPS } from "../../domain/explain/costliest-groups.js";
import { periodOf, type Selection } from "../../domain/explain/selection.js";
import { KINDS } from "../../domain/ledger/line.js";
import { explain } from "../../pipeline/inspect/explain.js";
import { renderExplanation } from "../../render/explain.js";
import { addMonthCommand, dayArgument, openStoredMonth, type StoredMonthOptions } from "../open-month.js";
import { print } from "../print.js";

interface ExplainOptions extends StoredMonthOptions, Selection {
  readonly team?: string;
  readonly limit: number;
}

export function register(program: Command): void {
  addMonthCommand(program, "explain", "show the arithmetic behind a month's cost or a team's charge, down to the bill")
    .option("--team <name>", "only this team, by its name or an alias")
    .addOption(new Option("--kind <kind>", "only this kind of cost").choices(KINDS))
    .option("--cluster <name>", "only this cluster")
    .option("--pool <name>", "only this pool, as NAME or CLUSTER/NAME")
    .option("--node <name>", "only this node, instance or other resource")
    .option("--namespace <name>", "only this namespace")
    .option("--workload <name>", "the receipt of a workload, such as Job/train or train")
    .option("--pod <name>", "only this pod")
    .option("--day <YYYY-MM-DD>", "only this UTC day, by hour", dayArgument)
    .option("--hour <time>", "only this UTC hour, with each line worked out", (text) => hourStart(timeArgument(text)))
    .option("--limit <rows>", "the most rows in a table", limitArgument, 10)
    .action(async (options: ExplainOptions) => {
      const { month, team, limit, store: location, json: _, asOf: __, ...selection } = options;
      if (overlapSeconds(periodOf(selection), monthInterval(month)) === 0) {
        const [flag, within] = selection.hour === undefined ? ["--day", month] : ["--hour", selection.day ?? month];
        throw new InputError(flag, `this is not within ${within}.`, `Name a time in ${month}, in UTC.`);
      }
      const { store, run } = await openStoredMonth(options);
      const explanation = await explain(store, run, { team, selection, limit });
      print(options, explanation, (style) => renderExplanation(explanation, location, style));
    });
}

function limitArgument(text: string): number {
  const limit = Number(text);
  if (Number.isInteger(limit) && limit >= 1 && limit <= MAX_GROUPS) return limit;
  throw new InvalidArgumentError(`Write a whole number from 1 to ${MAX_GROUPS}.`);
}
