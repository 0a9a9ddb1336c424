import type { Command } from "commander";
import { addCommand } from "../../adapters/command-line.js";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { formatMonth, formatTime } from "../../core/time.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { monthsWithin, teamNames } from "../../domain/costs/summaries.js";
import { isHub, type Policy } from "../../domain/policy/schema.js";
import { queueStatements } from "../../pipeline/close/queue-statements.js";
import { queueConsolidated } from "../../pipeline/hub/consolidate.js";
import { teamNamed } from "../../pipeline/inspect/explain.js";
import { addressesOf, hasAddress } from "../../pipeline/mail/notifier.js";
import { statementIdentity } from "../../pipeline/mail/waiting-statements.js";
import { newToken } from "../../pipeline/reconcile/reconcile.js";
import { outboxKey } from "../../store/layout.js";
import type { Audience } from "../../store/messages.js";
import type { Run } from "../../store/schemas/run.js";
import { monthOption, openStoredMonth, openStores, type StoredMonthOptions, storesOption } from "../open-month.js";
import { policyOrDefaults } from "../policy.js";
import { print } from "../print.js";
import { DELIVERY_STATES, describeDelivery, sendStatements, statementSender } from "../statement-sender.js";
import { withTaskThreads } from "../threads/threads.js";

interface SendOptions extends Omit<StoredMonthOptions, "store"> {
  readonly store: [string, ...string[]];
  readonly finance?: boolean;
  readonly team?: string[];
  readonly policy?: string;
}

export function register(program: Command): void {
  addCommand(program, "send", "send a month's statements again, final or provisional; of several stores, as one")
    .addOption(monthOption())
    .addOption(storesOption())
    .option("--finance", "send finance's (default: finance's and every team's)")
    .option("--team <names...>", "send these teams'")
    .option("--policy <file>", "take the addresses from this policy, where no stack manages the store")
    .action(async (options: SendOptions) => {
      const { month, asOf } = options;
      const { store, run } = await openStoredMonth({ month, store: options.store[0] });
      const sender = await statementSender(store, { ...options, store: options.store[0] });
      const { stack, now } = sender;
      const policy = stack?.policy ?? (options.policy ? policyOrDefaults(options.policy) : run.policy);
      const { summaries = [] } = options.store.length > 1 || isHub(policy) ? await openStores(options.store) : {};
      const isConsolidated = summaries.length > 1;
      const nameNow = isConsolidated ? teamNames(summaries) : (name: string) => name;
      const statements = isConsolidated ? monthsWithin(summaries, monthPeriod(month)) : [run];
      const teams = statements.flatMap(({ statement }) =>
        statement.teams.map((each) => ({ ...each, name: nameNow(each.name) })),
      );
      const only = readersOf(options, { ...run, statement: { ...run.statement, teams } }, policy);
      const request = {
        asOf,
        now,
        occasion: `${formatTime(now)}/${newToken()}`,
        policy,
        inForce: stack !== undefined,
        only,
      };
      const queued = await (isConsolidated
        ? queueConsolidated(store, summaries, month, request)
        : withTaskThreads(store, (runTasks) => queueStatements(store, run, { ...request, runTasks })));
      const asked = new Set(queued.map(statementIdentity));
      const delivery = await sendStatements(sender, policy, "The statements are queued.");
      const messages = DELIVERY_STATES.flatMap((state) =>
        delivery[state].map((message) => ({
          audience: message.audience,
          address: addressesOf(policy, message.audience).join(", ") || null,
          state,
          file: state === "sent" && !stack ? store.locate(outboxKey(message)) : null,
        })),
      );
      const status = queued[0]?.attributes?.status ?? run.statement.status;
      print(options, { format: 1, month, status, messages }, () =>
        [`The ${status} statements for ${formatMonth(month)}.`, ...describeDelivery(sender, delivery)].join("\n"),
      );
      if (delivery.unreachable.some((message) => asked.has(statementIdentity(message)))) process.exitCode = 1;
    });
}

/** Undefined for everyone. */
function readersOf({ finance, team: names = [] }: SendOptions, run: Run, policy: Policy): Audience[] | undefined {
  const teams = names.map((name): Audience => {
    const team = teamNamed(run.statement, run.policy, name);
    const refuse = (problem: string, mend: string) =>
      new InputError("--team", printable(`${team} ${problem}`), printable(mend));
    if (!run.statement.teams.some((each) => each.name === team)) {
      throw refuse(`has no charge in ${run.month}, and so no statement.`, "Name another team or month.");
    }
    if (!hasAddress(policy, { kind: "team", team })) {
      const mend = `Add teams.${team}.email to the policy, then deploy it or name it with --policy.`;
      throw refuse("has no address.", mend);
    }
    return { kind: "team", team };
  });
  const readers: Audience[] = finance ? [{ kind: "finance" }, ...teams] : teams;
  return readers.length > 0 ? readers : undefined;
}
