// Every key of a store. They are part of its format: Athena's table, IAM policies and users' scripts name them too.

import { hashOf, sha256 } from "../core/hash.js";
import { type Day, isMonth, type Month } from "../core/time.js";
import type { Statement } from "../domain/statement/statement.js";
import type { Message, Topic } from "./messages.js";

export const LEDGER_PREFIX = "ledger/";
export const RUNS_PREFIX = "runs/";
export const RESTATEMENTS_PREFIX = "restatements/";
export const STATEMENTS_PREFIX = "statements/";
export const SHOWBACK_PREFIX = "showback/";
/** What the tasks that write a month's documents leave for each other. It goes once the documents are whole. */
export const DRAFTS_PREFIX = "drafts/";
export const RECEIPTS_PREFIX = "closes/";
export const SUMMARIES_PREFIX = "summaries/";
export const PERIODS_PREFIX = "periods/";
export const CONSOLIDATED_PREFIX = "consolidated/";
/** A hub's copies of the other deployments' summaries. */
export const MEMBERS_PREFIX = "members/";
export const MEMBERS_KEY = `${MEMBERS_PREFIX}index.json`;
export const WATCH_PREFIX = "alerts/";
export const WATCH_STATE_KEY = `${WATCH_PREFIX}state.json.gz`;
export const SNOOZES_KEY = `${WATCH_PREFIX}snoozes.json`;
export const OUTBOX_PREFIX = "outbox/";
export const ACTIONS_PREFIX = "actions/";
export const DISPUTES_KEY = "disputes/disputes.json";

// What a deployment's bucket holds besides.
export const DEPLOYMENT_KEY = "deployment.json";
export const EXPORTS_PREFIX = "exports/";
export const UNITS_PREFIX = "units/";
export const REPORT_PREFIX = "report/";
export const FOCUS_PREFIX = "focus/";
export const ATHENA_PREFIX = "athena/";
/** The lists of FOCUS files that queries read. They expire as Athena's results do. */
export const FOCUS_LISTS_PREFIX = `${ATHENA_PREFIX}focus/`;
/** The portal's answers that are too large for a Lambda to send. */
export const DOWNLOADS_PREFIX = "downloads/";
/** A store of its own, with this same layout, on which the functions work during a self-test. */
export const SELFTEST_PREFIX = "selftest/";
/** Within it: held by the self-test that is running, and written by the function that hears its alarm. */
export const SELFTEST_LOCK_KEY = "lock.json";
export const SELFTEST_ALARM_KEY = "alarm.json";
const HOST_PREFIX = "host/";
export const COST_EXPLORER_PREFIX = `${HOST_PREFIX}cost-explorer/`;
export const BLOCKS_KEY = `${HOST_PREFIX}capacity-blocks.json`;
export const LAST_RUN_KEY = `${HOST_PREFIX}last-run.json`;
export const FIRST_WAIT_KEY = `${HOST_PREFIX}first-wait.json`;

export const costExplorerKey = (month: Month): string => `${COST_EXPLORER_PREFIX}${month}.json`;
export const actionsKey = (month: Month): string => `${ACTIONS_PREFIX}${month}.json`;
export const receiptKey = (month: Month): string => `${RECEIPTS_PREFIX}${month}.json`;
export const runsPrefix = (month: Month): string => `${RUNS_PREFIX}${month}/`;

/** The month's one mutable object, which is also Athena's symlink list and so must be alone in its folder. */
export const manifestKey = (month: Month): string => `${LEDGER_PREFIX}month=${month}/manifest`;

/** Once a month is closed, later reconciles of it move this pointer instead. */
export const restatementKey = (month: Month): string => `${RESTATEMENTS_PREFIX}month=${month}/manifest`;

/** The month whose manifest or receipt a key is. */
export function monthOfKey(key: string): Month | undefined {
  const month = /\d{4}-\d\d/.exec(key)?.[0] ?? "";
  return isMonth(month) && [manifestKey(month), receiptKey(month)].includes(key) ? month : undefined;
}

/** Names one attempt at a month. It is all that passes between stages; the data is in the store. */
export interface RunRef {
  readonly month: Month;
  readonly generation: number;
  readonly token: string;
}

export function attemptFolder({ month, generation, token }: RunRef): string {
  return `${runsPrefix(month)}${String(generation).padStart(6, "0")}-${token}/`;
}

export function generationOfKey(key: string): number {
  return Number(/^runs\/[^/]+\/(\d+)-/.exec(key)?.[1] ?? Number.POSITIVE_INFINITY);
}

export const stageOutputKey = (ref: RunRef, name: string): string => `${attemptFolder(ref)}work/${name}.json.gz`;

export type DayFileName = "scan" | "slice" | "related" | "ledger" | "summary" | "activity" | "costs" | "outcomes";

const ENDINGS: Partial<Record<DayFileName, string>> = { ledger: "parquet", costs: "table" };

/** The name holds the file's hash, so that a late repeat of a stage cannot change what a run names. */
export function dayFileKey(ref: RunRef, day: Day, name: DayFileName, hash: string): string {
  return `${attemptFolder(ref)}${day}.${hash.slice(0, 12)}.${name}.${ENDINGS[name] ?? "json.gz"}`;
}

/** How the key of a run's transfers ends. Its folder is named by the hash of the run's own document. */
export const transfersSuffix = (runHash: string): string => `${runHash.slice(0, 12)}/transfers.parquet`;

/** A run's document lies beside its transfers, so a list of Parquet files is enough to find it. */
export const runKeyBeside = (transfersKey: string): string => transfersKey.replace(/[^/]+$/, "run.json.gz");

export const memberPrefix = (name: string): string => `${MEMBERS_PREFIX}${name}/`;

export const periodFolder = (period: string): string => `${PERIODS_PREFIX}${period}/`;

/** A month's final consolidated statement. Deployments that close after it has gone out get a further one. */
export function consolidatedFolder(month: Month, edition: number): string {
  return `${CONSOLIDATED_PREFIX}${month}${edition > 1 ? `-${edition}` : ""}/`;
}

/** In such a folder: the deployments that the statement adds up. */
export const contentsKey = (folder: string): string => `${folder}contents.json`;

export const summaryFolder = (month: Month): string => `${SUMMARIES_PREFIX}${month}/`;
export const summaryKey = (month: Month): string => `${summaryFolder(month)}summary.json.gz`;

/** Named by its hash, so that a table which has not changed is neither written nor copied again. */
export function summaryFileKey(month: Month, name: string, hash: string): string {
  return `${summaryFolder(month)}${name}.${hash.slice(0, 12)}.${["advice", "outlook"].includes(name) ? "json.gz" : "table"}`;
}

type MonthAndStatus = Pick<Statement, "month" | "status">;

/** An open month has a folder of its own, so that a slow run can never overwrite what a close has published. */
export function documentsFolder({ month, status }: MonthAndStatus): string {
  return `${status === "closed" ? STATEMENTS_PREFIX : SHOWBACK_PREFIX}${month}/`;
}

export const draftsFolder = (of: MonthAndStatus): string => DRAFTS_PREFIX + documentsFolder(of);

/** A month's documents. Those with no ending are tables that may come in parts: see `tablePartKey`. */
export function documentKeys(of: MonthAndStatus) {
  return documentKeysIn(documentsFolder(of));
}

export function documentKeysIn(folder: string) {
  return {
    evidence: `${folder}evidence.json`,
    index: `${folder}index.json`,
    statement: `${folder}statement.json`,
    charges: `${folder}charges.csv`,
    idle: `${folder}idle.csv`,
    journal: (part = 0) => `${folder}journal${part > 0 ? `-${String(part + 1).padStart(3, "0")}` : ""}.csv`,
    ledger: `${folder}ledger`,
    focus: `${folder}focus`,
    page: (name: "finance" | "platform" | "rules") => `${folder}${name}.html`,
    teamPage: (team: string) => `${folder}teams/${teamSlug(team)}/statement.html`,
    teamCosts: (team: string) => `${folder}teams/${teamSlug(team)}/costs.csv`,
    teamLines: (team: string) => `${folder}teams/${teamSlug(team)}/lines`,
  };
}

export const pdfKey = (pageKey: string): string => pageKey.replace(/html$/, "pdf");

/** With no part, the key of a table that is one plain file. */
export function tablePartKey(table: string, part?: number): string {
  return part === undefined ? `${table}.csv` : `${table}-${String(part).padStart(3, "0")}.csv.gz`;
}

/** The compressed copy of a table that is one plain file. */
export const packedCopyKey = (table: string): string => `${tablePartKey(table)}.gz`;

/** The reverse of those two. A key that is no table's stays as it is. */
export const tableOfKey = (key: string): string => key.replace(/(-\d+\.csv\.gz|\.csv(\.gz)?)$/, "");

/** Matches the documents that one run may have and the next lack, and nothing that a person has saved beside them. */
export const OPTIONAL_DOCUMENT =
  /^\w+\/[\w-]+\/(teams\/[^/]+\/(statement\.(html|pdf)|costs\.csv|lines(-\d+)?\.csv(\.gz)?)|(finance|platform|rules)\.pdf|(journal|ledger|focus)(-\d+)?\.csv(\.gz)?)$/;

const PLAIN_NAME = /^[a-z0-9-]{1,128}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** A team's name as part of a path or a file name. No plain name has an underscore, so the two forms never meet. */
export function teamSlug(team: string): string {
  if (PLAIN_NAME.test(team) && !WINDOWS_DEVICE.test(team)) return team;
  const words = team.match(/[a-z0-9]+/g) ?? ["team"];
  return `${words.join("-").slice(0, 40)}_${hashOf(team).slice(0, 16)}`;
}

/** Where a topic's messages wait, and where those that were sent are recorded. */
export function deliveriesPrefix(topic: Topic, state?: "waiting" | "sent"): string {
  return `deliveries/${topic}/${state ? `${state}/` : ""}`;
}

export function deliveryKey(topic: Topic, state: "waiting" | "sent", id: string): string {
  return `${deliveriesPrefix(topic, state)}${fileNameOf(id)}.json`;
}

/** The id of each of the watch's messages starts with this and its time, and so does the record of its sending. */
export const WATCH_ID_PREFIX = "watch";
export const WATCH_SENT_PREFIX = `${deliveriesPrefix("alerts", "sent")}${WATCH_ID_PREFIX}-`;

export function outboxKey({ id, channel }: Message): string {
  return `${OUTBOX_PREFIX}${fileNameOf(id)}.${channel === "chat" ? "json" : "eml"}`;
}

/** A name that is safe as a file or an object, whatever the id holds, and still says what the message is. */
export function fileNameOf(id: string): string {
  const readable = id.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return `${readable.slice(0, 80)}-${sha256(id).slice(0, 16)}`;
}
