// Decides when one statement of all deployments goes out, and what is in it.

import { present } from "../../core/collections.js";
import { InputError, invariant } from "../../core/errors.js";
import { formatMonth, type Month } from "../../core/time.js";
import { listed } from "../../core/words.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { requireApart } from "../../domain/costs/same-dollar.js";
import { coverageOf, monthsWithin } from "../../domain/costs/summaries.js";
import { isHub } from "../../domain/policy/schema.js";
import { periodFinancePage } from "../../render/documents/period-finance.js";
import { findingsSections, type PeriodView } from "../../render/documents/period-frame.js";
import { periodTeamPage } from "../../render/documents/period-team.js";
import type { Page } from "../../render/page/page.js";
import { contentsOf, settleContents } from "../../store/contents.js";
import { consolidatedFolder, contentsKey, documentKeysIn, periodFolder } from "../../store/layout.js";
import type { Audience } from "../../store/messages.js";
import { type ObjectStore, withWrites } from "../../store/object-store.js";
import { PERIOD_INDEX, type PeriodIndex } from "../../store/periods.js";
import { closeCommand, headersAsked, type SendRequest } from "../close/queue-statements.js";
import { wentOutAlone } from "../costs/journal.js";
import type { StoredSummaries } from "../costs/read.js";
import { stemOf } from "../mail/attachments.js";
import { enqueue } from "../mail/deliver.js";
import {
  composeMessages,
  type Mailed,
  type StatementHeader,
  withNotice,
  withPortal,
} from "../mail/statement-messages.js";
import { stillDue, withdrawProvisional } from "../mail/waiting-statements.js";
import { putPeriodDocuments, putPeriodIndex, readPeriodView } from "../publish/period-documents.js";
import { requireAsPublished } from "../publish/published.js";

/** Queues a month's final statement if every deployment has closed it, once. One that joins later follows by itself. */
export async function queueIfClosed(
  store: ObjectStore,
  summaries: StoredSummaries,
  month: Month,
  request: SendRequest,
): Promise<void> {
  const period = monthPeriod(month);
  const sent = await editionsOf(store, month);
  const isLate = (each: StoredSummaries[number]): boolean =>
    !sent.some((index) => isIn(index, each.name)) &&
    monthsWithin([each], period).some((own) => own.statement.closed && !wentOutAlone(own));
  const waiting = sent.length === 0 ? summaries : summaries.filter(isLate);
  const edition = sent.length + 1;
  const folder = consolidatedFolder(month, edition);
  const begun = await contentsOf(store, folder);
  if (!begun && (waiting.length === 0 || coverageOf(waiting, period).provisional)) return;
  // A deployment that has taken another's place may hold what has gone out already.
  requireApart(summaries, period);
  const holders = monthsWithin(waiting, period).map(({ deployment }) => deployment.name);
  const names = begun ?? (await settleContents(store, folder, holders));
  const closed = monthsWithin(summaries, period).filter(({ statement }) => statement.closed);
  const lacking = names.filter((name) => !closed.some(({ deployment }) => deployment.name === name));
  if (lacking.length > 0) {
    const problem = `the final statement of ${month} adds up ${listed(lacking)}, whose closed month this run has not read.`;
    const mend = "The next run sends it. If that month was removed on purpose, delete this file.";
    throw new InputError(store.locate(contentsKey(folder)), problem, mend);
  }
  const awaited = coverageOf(waiting, period).missing.flatMap((each) => (each.isAwaited ? each.deployment : []));
  const later = [...holders, ...awaited].filter((name) => !names.includes(name));
  const included = waiting.filter(({ name }) => !later.includes(name));
  await queueEdition(store, included, month, request, edition);
  if (later.length > 0) await queueIfClosed(store, summaries, month, request);
}

/** Queues a month's statement as it stands: final, or provisional with who is missing. Returns all that were asked for. */
export async function queueConsolidated(
  store: ObjectStore,
  summaries: StoredSummaries,
  month: Month,
  request: SendRequest,
): Promise<StatementHeader[]> {
  const sent = isHub(request.policy) ? await editionsOf(store, month) : [];
  if (sent.length === 0) {
    const isFinal = !coverageOf(summaries, monthPeriod(month)).provisional;
    if (!isFinal || request.occasion !== undefined) return queueEdition(store, summaries, month, request);
    // Unasked, a final statement goes out only as an edition, which records what it holds.
    if (!monthsWithin(summaries, monthPeriod(month)).every(wentOutAlone)) {
      await queueIfClosed(store, summaries, month, request);
    }
    return [];
  }
  const headers = [];
  for (const [position, index] of sent.entries()) {
    const included = summaries.filter(({ name }) => isIn(index, name));
    // Summaries that were read before another run sent it can be older than it is.
    if (coverageOf(included, monthPeriod(month)).provisional) continue;
    headers.push(...(await queueEdition(store, included, month, request, position + 1, index)));
  }
  return headers;
}

/** @param edition Set for a hub's final statement, whose documents are written once. */
async function queueEdition(
  store: ObjectStore,
  summaries: StoredSummaries,
  month: Month,
  request: SendRequest,
  edition?: number,
  stored?: PeriodIndex,
): Promise<StatementHeader[]> {
  const { policy } = request;
  const view = await readPeriodView(summaries, monthPeriod(month), (source) => isHub(policy) && wentOutAlone(source));
  const { status, total, teams } = view.statement;
  const deployment = (edition ?? 1) > 1 ? summaries.map(({ name }) => name).join("+") : undefined;
  const needsOperator = status !== "closed" || findingsSections(view, "platform").length > 0;
  const series = present(["consolidated", deployment]).join("-");
  const mailed: Mailed = { month, status, total, teams, platform: policy.idle.to, deployment, series, needsOperator };
  const headers = headersAsked(mailed, request);
  const due = await stillDue(store, headers);
  if (due.length === 0 && (stored || !edition)) return headers;

  const folder = edition ? consolidatedFolder(month, edition) : periodFolder(month);
  const index = stored ?? (await putPeriodDocuments(edition ? writeOnce(store) : store, summaries, view, folder));
  const documents = { ...index, stem: stemOf(month, deployment) };
  const { portalUrl } = policy;
  const messages = await composeMessages(store, documents, { ...mailed, portalUrl }, due, (audience) =>
    pageFor(audience, withPortal(view, portalUrl), request),
  );
  await requireAsPublished(store, index.documents, messages);
  if (status === "closed") await withdrawProvisional(store, month);
  await enqueue(store, "statements", messages);
  // Written last, so it shows that the mail is queued.
  if (!stored) await putPeriodIndex(store, index);
  return headers;
}

function pageFor(audience: Audience, view: PeriodView, { policy, failures = [] }: SendRequest): Page {
  if (audience.kind === "finance") return periodFinancePage(view);
  const team = view.statement.teams.find(({ name }) => audience.kind === "team" && name === audience.team);
  invariant(team || audience.kind === "platform", "a team with no charge has no statement");
  const page = team ? periodTeamPage(view, team) : periodFinancePage(view);
  if (team && team.name !== policy.idle.to) return page;
  const steps = [
    ...failures,
    ...monthsWithin(view.summaries, view.period).flatMap(({ statement, policy, deployment }) => {
      if (statement.status === "closed") return [];
      const how = policy.close === "auto" ? "closes by itself once no finding blocks it, or" : "is closed by hand,";
      return `${deployment.name} ${how} with: ${closeCommand(statement.month, deployment.store)}`;
    }),
    ...view.statement.missing.flatMap(({ deployment, month, isAwaited }) =>
      !isAwaited
        ? []
        : `${deployment} has no statement for ${formatMonth(month)}. Check that it is deployed, and run \`gpuledger doctor\` on its store.`,
    ),
  ];
  const sections = [...findingsSections(view, "platform"), ...(team ? page.sections : [])];
  return withNotice(
    { ...page, sections },
    steps.length > 0 ? ["The final statement waits for this:", ...steps.map((step) => `- ${step}`)] : [],
  );
}

export async function editionsOf(store: ObjectStore, month: Month): Promise<PeriodIndex[]> {
  const editions: PeriodIndex[] = [];
  for (;;) {
    const found = await PERIOD_INDEX.find(store, documentKeysIn(consolidatedFolder(month, editions.length + 1)).index);
    if (!found) return editions;
    editions.push(found.value);
  }
}

function isIn({ runs }: PeriodIndex, name: string): boolean {
  return runs.some(({ deployment }) => deployment === name);
}

/** The store, in which what is there is neither replaced nor deleted: another run may have hashed or mailed it. */
function writeOnce(store: ObjectStore): ObjectStore {
  return withWrites(store, { put: (key, body) => store.put(key, body, { ifAbsent: true }), delete: async () => {} });
}
