import { DAY, type Instant } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import { financeMessage, type Letter, teamMessage } from "../../render/statement-message.js";
import { type Audience, addressOf, audienceKey, type TextMessage } from "./notifier.js";

/** By then a later statement has taken its place, and the address may have left the policy. */
const WORTH_SENDING = 35 * DAY;

export interface Publication {
  readonly now: Instant;
  /** Set when someone asks for the statements, so that they go out even if they have before. */
  readonly occasion?: string;
}

/**
 * A month's statements, to hand to `enqueue`: finance's, and one for each team that has a charge and an address.
 * Their ids make each go out once while the month is provisional, and once more when it is closed.
 */
export function statementMessages(statement: Statement, policy: Policy, { now, occasion }: Publication): TextMessage[] {
  const { month, status } = statement;
  const message = (audience: Audience, letter: Letter): TextMessage => ({
    id: ["statement", month, status, audienceKey(audience), ...(occasion ? [occasion] : [])].join("/"),
    channel: "text",
    audience,
    ...letter,
    attributes: { kind: "statement", month, status },
    expires: now + WORTH_SENDING,
  });
  const teams = statement.teams.flatMap((team) => {
    const audience: Audience = { kind: "team", team: team.name };
    return addressOf(policy, audience) ? [message(audience, teamMessage(statement, team))] : [];
  });
  return [message({ kind: "finance" }, financeMessage(statement)), ...teams];
}
