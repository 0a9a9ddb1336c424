import { mapLimited, present } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { formatUsd, type Money } from "../../core/money.js";
import { formatMonth, type Instant } from "../../core/time.js";
import { shortened } from "../../core/words.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import { financePage } from "../../render/documents/finance.js";
import { teamPage } from "../../render/documents/team.js";
import { renderMailHtml } from "../../render/page/mail-html.js";
import type { Page } from "../../render/page/page.js";
import { renderText } from "../../render/page/text.js";
import type { DocumentIndex } from "../../store/documents.js";
import type { Audience, TextMessage } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { readMonthView } from "../publish/month-view.js";
import { attachmentChooser, documentsFor } from "./attachments.js";
import { WORTH_SENDING } from "./deliver.js";
import { addressOf, audienceKey } from "./notifier.js";

export interface Publication {
  readonly now: Instant;
  /** Set when someone asks for the statements, so that they go out even if they have before. */
  readonly occasion?: string;
}

/** A statement's message before its body is written, which takes reading the month. */
export type StatementHeader = Omit<TextMessage, "body" | "mail">;

/**
 * Finance's, and one for each team that has a charge and an address. Their ids make each go out once while the month
 * is provisional, and once more when it is closed.
 */
export function statementHeaders(
  statement: Statement,
  policy: Policy,
  { now, occasion }: Publication,
): StatementHeader[] {
  const { month, status } = statement;
  const header = (audience: Audience, total: Money, whose = ""): StatementHeader => ({
    id: present(["statement", month, status, audienceKey(audience), occasion]).join("/"),
    channel: "text",
    audience,
    subject: printable(`GPU statement, ${formatMonth(month)}: ${formatUsd(total)} (${status})${whose}`),
    attributes: { kind: "statement", month, status },
    expires: now + WORTH_SENDING,
  });
  const teams = statement.teams.map(({ name, total }) =>
    header({ kind: "team", team: name }, total, ` for ${shortened(name, 64)}`),
  );
  return [header({ kind: "finance" }, statement.total), ...teams.filter(({ audience }) => addressOf(policy, audience))];
}

/**
 * Gives each reader their page as text and as HTML, and as many of their documents as a mail can carry.
 *
 * @param reasons Why the month is not closed. They can name any team, so only finance is told.
 */
export async function statementMessages(
  store: ObjectStore,
  { run, index, reasons }: { run: Run; index: DocumentIndex; reasons: readonly string[] },
  headers: readonly StatementHeader[],
): Promise<TextMessage[]> {
  const view = await readMonthView(store, run);
  const attachmentsFor = await attachmentChooser(store, index, run.statement.platform);
  return mapLimited(headers, 1, async (header) => {
    const { audience } = header;
    const team = run.statement.teams.find(({ name }) => audience.kind === "team" && name === audience.team);
    invariant(team || audience.kind === "finance", `${header.id} is for a team with no charge`);
    const page = team ? teamPage(view, team) : withNotice(financePage(view), reasons);
    const { attachments, tooLarge } = await attachmentsFor(audience);
    const notAttached = tooLarge.map((key) => `Too large to attach: ${store.locate(key)}`);
    const html = renderMailHtml(withNotice(page, notAttached));
    const where = `The page, with its PDF and CSV beside it: ${store.locate(documentsFor(index, audience)?.page ?? "")}`;
    return { ...header, body: `${renderText(page)}\n${where}\n`, mail: { html, attachments } };
  });
}

function withNotice(page: Page, [title, ...lines]: readonly string[]): Page {
  return title === undefined ? page : { ...page, lead: [{ type: "callout", title, lines }, ...page.lead] };
}
