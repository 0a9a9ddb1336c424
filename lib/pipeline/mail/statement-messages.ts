import { mapLimited, present } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { formatUsd, type Money } from "../../core/money.js";
import { formatMonth, type Instant } from "../../core/time.js";
import { shortened } from "../../core/words.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import { financePage } from "../../render/documents/finance.js";
import { findingsSection } from "../../render/documents/frame.js";
import { platformPage } from "../../render/documents/platform.js";
import { teamPage } from "../../render/documents/team.js";
import { type Link, portalLink } from "../../render/mail-links.js";
import { renderMailHtml } from "../../render/page/mail-html.js";
import type { Page } from "../../render/page/page.js";
import { renderText } from "../../render/page/text.js";
import type { DocumentIndex } from "../../store/documents.js";
import { documentsFolder } from "../../store/layout.js";
import type { Audience, TextMessage } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { readMonthView } from "../publish/month-view.js";
import { type Attachable, attachmentChooser, documentsFor, stemOf } from "./attachments.js";
import { WORTH_SENDING } from "./deliver.js";
import { audienceKey, hasAddress, subjectFrom } from "./notifier.js";

export interface Publication {
  readonly now: Instant;
  /** Set when someone asks for the statements, so that they go out even if they have before. */
  readonly occasion?: string;
}

/** A statement's message before its body is written, which takes reading the month. */
export type StatementHeader = Omit<TextMessage, "body" | "mail">;

/** What the messages of one statement have in common. */
export interface Mailed extends Pick<Statement, "month" | "status" | "total" | "platform" | "deployment"> {
  readonly teams: readonly { readonly name: string; readonly total: Money }[];
  /** Whether the platform team has anything to do about it. */
  readonly needsOperator: boolean;
  /** Tells a consolidated statement's messages from the hub's own. */
  readonly series?: string;
}

export function mailedAs(statement: Statement): Mailed {
  return { ...statement, needsOperator: statement.status !== "closed" || statement.findings.length > 0 };
}

/**
 * Finance's, and one for each team that has a charge and an address. The platform team has one with no charge too, if
 * it has something to do. Their ids make each go out once while the month is provisional, and once more when it is closed.
 */
export function statementHeaders(mailed: Mailed, policy: Policy, { now, occasion }: Publication): StatementHeader[] {
  const { month, status, deployment, series, platform } = mailed;
  const idOf = (audience: Audience, state: Statement["status"]): string =>
    present(["statement", month, state, series, audienceKey(audience), occasion]).join("/");
  const header = (audience: Audience, total: Money, whose = ""): StatementHeader => ({
    id: idOf(audience, status),
    // A run that is slow, or that dies before it can withdraw this, may queue it after the final one has gone.
    ...(status !== "closed" && { replacedBy: idOf(audience, "closed") }),
    channel: "text",
    audience,
    subject: printable(
      subjectFrom(deployment, `GPU statement, ${formatMonth(month)}: ${formatUsd(total)} (${status})${whose}`),
    ),
    attributes: { kind: "statement", month, status, ...(deployment && { deployment }) },
    expires: now + WORTH_SENDING,
  });
  const teams = mailed.teams.map(({ name, total }) =>
    header({ kind: "team", team: name }, total, ` for ${shortened(name, 64)}`),
  );
  const isUncharged = mailed.needsOperator && !mailed.teams.some(({ name }) => name === platform);
  const others = [...teams, ...(isUncharged ? [header({ kind: "platform" }, mailed.total, " in all")] : [])];
  return [header({ kind: "finance" }, mailed.total), ...others.filter(({ audience }) => hasAddress(policy, audience))];
}

/** Why a month is not closed, each as a title and its lines. They can name any team, so no other reader is told. */
export interface Notices {
  readonly finance: readonly string[];
  /** With what to do about it. */
  readonly platform: readonly string[];
}

export const NO_NOTICES: Notices = { finance: [], platform: [] };

/** A month keeps the policy that it was reconciled under, but its mail links to the portal as it is now. */
export function withPortal<V extends { readonly policy: Policy }>(view: V, portalUrl: string | undefined): V {
  return { ...view, policy: { ...view.policy, portalUrl } };
}

/**
 * The messages of one deployment's month.
 *
 * @param portalUrl That of the policy in force.
 */
export async function statementMessages(
  store: ObjectStore,
  {
    run,
    index,
    notices,
    portalUrl,
  }: { run: Run; index: DocumentIndex; notices: Notices; portalUrl: string | undefined },
  headers: readonly StatementHeader[],
): Promise<TextMessage[]> {
  const { statement } = run;
  const view = withPortal(await readMonthView(store, run), portalUrl);
  const documents = { ...index, folder: documentsFolder(index), stem: stemOf(run.month, statement.deployment) };
  return composeMessages(store, documents, { ...statement, portalUrl }, headers, (audience) => {
    if (audience.kind === "finance") return withNotice(financePage(view), notices.finance);
    if (audience.kind === "platform") return withNotice(platformPage(view), notices.platform);
    const team = statement.teams.find(({ name }) => name === audience.team);
    invariant(team, `${audience.team} is a team with no charge`);
    const page = teamPage(view, team);
    if (team.name !== statement.platform) return page;
    const findings = statement.findings.length > 0 && findingsSection(statement, "platform");
    return withNotice({ ...page, sections: present([findings, ...page.sections]) }, notices.platform);
  });
}

/** Gives each reader their page as text and as HTML, and as many of their documents as a mail can carry. */
export async function composeMessages(
  store: ObjectStore,
  documents: Attachable,
  statement: LinkedStatement,
  headers: readonly StatementHeader[],
  pageFor: (audience: Audience) => Page,
): Promise<TextMessage[]> {
  const attachmentsFor = await attachmentChooser(store, documents, statement.platform);
  // One reader's attachments are compressed while the next one's page is made.
  return mapLimited(headers, 2, async (header) => {
    const page = pageFor(header.audience);
    const { attachments, tooLarge } = await attachmentsFor(header.audience);
    const notAttached = tooLarge.map((key) => `Too large to attach: ${store.locate(key)}`);
    const links = statementLinks(statement, header.audience);
    const html = renderMailHtml(withNotice(page, notAttached), links);
    const stored = (documentsFor(documents, header.audience) ?? documents.finance).page;
    const where = `The page, with its PDF and CSV beside it: ${store.locate(stored)}`;
    return { ...header, body: `${renderText(page, links)}\n${where}\n`, mail: { html, attachments } };
  });
}

type LinkedStatement = Pick<Mailed, "month" | "status" | "platform"> & Pick<Policy, "portalUrl">;

/** The platform team reads the whole month, and its own charge if it has one. */
function statementLinks({ month, status, platform, portalUrl }: LinkedStatement, audience: Audience): Link[] {
  const label = status === "closed" ? "The whole month in the portal" : "The whole month, and what blocks its close";
  const whole = portalLink(portalUrl, label, "statements", { month });
  if (audience.kind !== "team") return whole;
  const { team } = audience;
  return [
    ...(team === platform ? whole : []),
    ...portalLink(portalUrl, "Your statement in the portal", "statements", { month, team }),
    ...portalLink(portalUrl, "How each figure was worked out", "explain", { month, team }),
  ];
}

export function withNotice(page: Page, [title, ...lines]: readonly string[]): Page {
  return title === undefined ? page : { ...page, lead: [{ type: "callout", title, lines }, ...page.lead] };
}
