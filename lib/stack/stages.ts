import { Construct } from "constructs";
import type { DeploymentSettings } from "../config/settings.js";
import {
  BLOCKS_KEY,
  CONSOLIDATED_PREFIX,
  COST_EXPLORER_PREFIX,
  DEPLOYMENT_KEY,
  DISPUTES_KEY,
  DRAFTS_PREFIX,
  EXPORTS_PREFIX,
  FIRST_WAIT_KEY,
  LAST_RUN_KEY,
  LEDGER_PREFIX,
  MEMBERS_KEY,
  MEMBERS_PREFIX,
  PERIODS_PREFIX,
  RECEIPTS_PREFIX,
  RESTATEMENTS_PREFIX,
  RUNS_PREFIX,
  SHOWBACK_PREFIX,
  STATEMENTS_PREFIX,
  SUMMARIES_PREFIX,
  UNITS_PREFIX,
} from "../store/layout.js";
import { allow } from "./allow.js";
import { allowReadingBlocks, readingRolePath } from "./block-reader.js";
import type { DeployedBill } from "./deployed-bill.js";
import { type FunctionHost, LedgerFunction, type LedgerFunctionProps } from "./ledger-function.js";
import { hubRolePath } from "./summary-reader.js";
import type { Topics } from "./topics.js";

/** The prefixes that reading any month's current run needs. */
export const RUN_PREFIXES = [LEDGER_PREFIX, RUNS_PREFIX, RESTATEMENTS_PREFIX, RECEIPTS_PREFIX];
const DOCUMENTS = [STATEMENTS_PREFIX, SHOWBACK_PREFIX, SUMMARIES_PREFIX, DRAFTS_PREFIX];

export interface StagesProps extends Pick<DeploymentSettings, "costExplorer" | "sender"> {
  readonly name: string;
  readonly host: FunctionHost;
  readonly report: DeployedBill;
  readonly topics: Topics;
  /** The ARNs of the Capacity Block readers in other accounts. */
  readonly blockReaders: string[];
  /** For a hub: the ARNs of the roles that read the other deployments' summaries. */
  readonly members: string[];
}

/** The functions of a run, each with what it alone needs. Only `commit` and `conclude` can move a month's manifest. */
export class Stages extends Construct {
  readonly start: LedgerFunction;
  readonly begin: LedgerFunction;
  readonly scan: LedgerFunction;
  readonly plan: LedgerFunction;
  readonly allocate: LedgerFunction;
  readonly settle: LedgerFunction;
  readonly commit: LedgerFunction;
  readonly conclude: LedgerFunction;
  readonly document: LedgerFunction;
  readonly publish: LedgerFunction;
  readonly finish: LedgerFunction;

  constructor(scope: Construct, id: string, props: StagesProps) {
    super(scope, id);
    const { name, host, report, topics, costExplorer, sender, blockReaders, members } = props;
    const stage = (entry: string, own: Omit<LedgerFunctionProps, "host">): LedgerFunction =>
      new LedgerFunction(this, entry, { host, ...own });

    this.start = stage("start", {
      description: "Chooses the months to reconcile, and the statement that is due",
      access: { read: RUN_PREFIXES },
    });

    this.begin = stage("begin", {
      description: "Checks the month's bill, and opens a run",
      large: true,
      access: {
        read: [...RUN_PREFIXES, EXPORTS_PREFIX, UNITS_PREFIX, FIRST_WAIT_KEY, BLOCKS_KEY],
        write: [RUNS_PREFIX, FIRST_WAIT_KEY, BLOCKS_KEY],
      },
      rolePath: readingRolePath(name),
    });
    report.allowQueries(this.begin.role);
    allowReadingBlocks(this.begin.role);
    allow(this.begin.role, ["sts:AssumeRole"], blockReaders);

    const onExports = { large: true, access: { read: [RUNS_PREFIX, EXPORTS_PREFIX], write: [RUNS_PREFIX] } };
    this.scan = stage("scan", { ...onExports, description: "Learns which instances each cluster listed on one day" });
    this.allocate = stage("allocate", { ...onExports, description: "Writes one day's ledger lines" });

    this.plan = stage("plan", {
      description: "Prices the bill and cuts it by day",
      large: true,
      access: { read: [RUNS_PREFIX], write: [RUNS_PREFIX] },
    });
    report.allowQueries(this.plan.role);

    this.settle = stage("settle", {
      description: "Applies the month's rules, and ties the statement out with Cost Explorer",
      large: true,
      access: {
        read: [...RUN_PREFIXES, DISPUTES_KEY, COST_EXPLORER_PREFIX],
        write: [RUNS_PREFIX, COST_EXPLORER_PREFIX],
      },
    });
    if (costExplorer) allow(this.settle.role, ["ce:GetCostAndUsage"], ["*"]);

    this.commit = stage("commit", {
      description: "Makes the run the month's current one",
      access: { read: RUN_PREFIXES, write: [LEDGER_PREFIX, RESTATEMENTS_PREFIX], delete: [RUNS_PREFIX] },
    });

    const published = [...DOCUMENTS, RECEIPTS_PREFIX];
    this.conclude = stage("conclude", {
      description: "Closes the month if it is due, and otherwise writes its provisional pages",
      large: true,
      access: {
        read: [...RUN_PREFIXES, ...DOCUMENTS, DISPUTES_KEY],
        write: [LEDGER_PREFIX, RUNS_PREFIX, ...published],
        delete: [RUNS_PREFIX, ...DOCUMENTS],
      },
    });
    topics.allowQueueing(this.conclude.role, "statements");

    this.document = stage("document", {
      description: "Writes one part of a large month's documents",
      large: true,
      access: { read: [...RUN_PREFIXES, ...DOCUMENTS, DISPUTES_KEY], write: DOCUMENTS, delete: DOCUMENTS },
    });

    const addedUp = [PERIODS_PREFIX, ...(members.length > 0 ? [CONSOLIDATED_PREFIX, MEMBERS_PREFIX] : [])];
    this.publish = stage("publish", {
      description: "Sends the statements that are due, and any that still wait",
      large: true,
      access: {
        read: [...RUN_PREFIXES, ...DOCUMENTS, ...addedUp, MEMBERS_PREFIX, DISPUTES_KEY, DEPLOYMENT_KEY],
        write: [...published, ...addedUp, MEMBERS_KEY],
        delete: [...DOCUMENTS, ...addedUp],
      },
      rolePath: members.length > 0 ? hubRolePath(name) : undefined,
    });
    allow(this.publish.role, ["sts:AssumeRole"], members);
    topics.allowDelivery(this.publish.role, "statements");
    if (sender !== undefined) allowSendingAs(this.publish, sender);

    this.finish = stage("finish", {
      description: "Records how the run went, and fails it if any part failed",
      access: { write: [LAST_RUN_KEY] },
    });
  }
}

/** SES may check the sender's address or its domain, its default configuration set and, in its sandbox, the recipient. */
function allowSendingAs({ role }: LedgerFunction, sender: string): void {
  const resources = ["identity", "configuration-set"].map((resource) =>
    role.stack.formatArn({ service: "ses", resource, resourceName: "*" }),
  );
  allow(role, ["ses:SendEmail", "ses:SendRawEmail"], resources, { StringEquals: { "ses:FromAddress": sender } });
}
