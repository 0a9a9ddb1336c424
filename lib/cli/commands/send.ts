import type { Command } from "commander";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { formatMonth, formatTime } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import { queueStatements } from "../../pipeline/close/queue-statements.js";
import { teamNamed } from "../../pipeline/inspect/explain.js";
import { addressOf } from "../../pipeline/mail/notifier.js";
import { statementIdentity } from "../../pipeline/mail/waiting-statements.js";
import { newToken } from "../../pipeline/reconcile/reconcile.js";
import { outboxKey } from "../../store/layout.js";
import type { Audience } from "../../store/messages.js";
import type { Run } from "../../store/schemas/run.js";
import { addMonthCommand, openStoredMonth, type StoredMonthOptions } from "../open-month.js";
import { policyOrDefaults } from "../policy.js";
import { print } from "../print.js";
import { DELIVERY_STATES, describeDelivery, sendStatements, statementSender } from "../statement-sender.js";

interface SendOptions extends StoredMonthOptions {
  readonly finance?: boolean;
  readonly team?: string[];
  readonly policy?: string;
}

export function register(program: Command): void {
  addMonthCommand(program, "send", "send a month's statements again, final or provisional")
    .option("--finance", "send finance's (default: finance's and every team's)")
    .option("--team <names...>", "send these teams'")
    .option("--policy <file>", "take the addresses from this policy, where no stack manages the store")
    .action(async (options: SendOptions) => {
      const { month, asOf } = options;
      const { store, run } = await openStoredMonth(options);
      const sender = await statementSender(store, options);
      const { stack, now } = sender;
      const policy = stack?.policy ?? (options.policy ? policyOrDefaults(options.policy) : run.policy);
      const occasion = `${formatTime(now)}/${newToken()}`;
      const only = readersOf(options, run, policy);
      const inForce = stack !== undefined;
      const queued = await queueStatements(store, run, { asOf, now, occasion, policy, inForce, only });
      const asked = new Set(queued.map(statementIdentity));
      const delivery = await sendStatements(sender, policy, "The statements are queued.");
      const messages = DELIVERY_STATES.flatMap((state) =>
        delivery[state].map((message) => ({
          audience: message.audience,
          address: addressOf(policy, message.audience) ?? null,
          state,
          file: state === "sent" && !stack ? store.locate(outboxKey(message)) : null,
        })),
      );
      const { status } = run.statement;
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
    if (!addressOf(policy, { kind: "team", team })) {
      const mend = `Add teams.${team}.email to the policy, then deploy it or name it with --policy.`;
      throw refuse("has no address.", mend);
    }
    return { kind: "team", team };
  });
  const readers: Audience[] = finance ? [{ kind: "finance" }, ...teams] : teams;
  return readers.length > 0 ? readers : undefined;
}
