import { existsSync } from "node:fs";
import { cp, readdir, rename } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Command } from "commander";
import { addCommand, type CommonOptions } from "../../adapters/command-line.js";
import { FolderStore } from "../../adapters/local/folder-store.js";
import { inTemporaryFolder } from "../../adapters/local/temporary.js";
import { isS3Url } from "../../adapters/open-store.js";
import { InputError } from "../../core/errors.js";
import type { AlertChange } from "../../domain/alerts/lifecycle.js";
import { periodNamed } from "../../domain/costs/period.js";
import { openSummaries } from "../../pipeline/costs/read.js";
import { readReview } from "../../pipeline/inspect/advise.js";
import { writePeriodDocuments } from "../../pipeline/publish/period-documents.js";
import { alertEntry } from "../../render/alert-json.js";
import { OUTBOX_PREFIX, WATCH_PREFIX } from "../../store/layout.js";
import { closedRun } from "../../store/months.js";
import { statementJson } from "../../store/schemas/statement.js";
import { closeMonth } from "../closing.js";
import { closeEarlierMonths, monthIn } from "../demo/earlier-months.js";
import { MONTH, QUARTER, WATCHED_AT } from "../demo/fleet.js";
import { type DemoInputs, demoInputsIn, writeDemoInputs, writeFile } from "../demo/inputs.js";
import { renderTour } from "../demo/tour.js";
import { requireFolder } from "../locations.js";
import { print } from "../print.js";
import { reconcileLocally } from "../reconciling.js";
import { watchLocally } from "../watching.js";

const MARKER = ".gpuledger-demo";
const ALERTS_SHOWN: readonly string[] = ["idle-gpu", "unavailable-gpus", "cost-anomaly"];

export function register(program: Command): void {
  addCommand(program, "demo", "write a sample quarter of inputs, then watch, reconcile and close it")
    .option("--store <dir>", "a new folder, or that of an earlier demo", "gpuledger-demo")
    .action(async (options: CommonOptions & { readonly store: string }) => {
      const { store } = options;
      await claimFolder(store);
      const ledger = new FolderStore(store);
      const month = monthIn(store, MONTH);
      const inputs = await announced("Writing a quarter of bills and cluster exports", () => inputsOf(store));
      const alerts = await announced("Watching for idle and broken GPUs", () => alertsOf(store, inputs));
      if (!(await closedRun(ledger, MONTH))) {
        await announced("Closing the months before", () => closeEarlierMonths(store, inputs));
        await announced("Reconciling", () => reconcileLocally({ ...inputs, ...month }));
      }
      const { run, wasOpen, financePage: page } = await announced("Closing the month", () => closeMonth(month));
      const review = await readReview(ledger, run);
      const { statement } = run;
      const period = periodNamed(QUARTER, month.asOf, 2);
      const quarter = await announced("Adding up the quarter", async () =>
        writePeriodDocuments(ledger, await openSummaries([ledger]), period),
      );
      const quarterPage = ledger.locate(quarter.index.finance.page);
      const tour = {
        statement,
        quarter: quarter.statement,
        quarterPage,
        alerts,
        review,
        inputs,
        store,
        page,
        isRerun: !wasOpen,
        program: programName(),
      };
      const demo = { page, quarterPage, alerts: alerts.map(alertEntry) };
      print(options, { ...statementJson(statement), demo }, (style) => renderTour(tour, style));
    });
}

/** Made-up figures must never mix with a real ledger, so the demo works only in a folder of its own. */
async function claimFolder(store: string): Promise<void> {
  const mend = "Give --store a new local folder.";
  if (isS3Url(store))
    throw new InputError(store, "the demo writes made-up figures, and keeps them out of buckets.", mend);
  await requireFolder(store, "--store", { mayBeNew: true });
  const entries = existsSync(store) ? await readdir(store) : [];
  if (entries.includes(MARKER)) return;
  if (entries.length > 0) throw new InputError(store, "the folder holds files that no demo wrote.", mend);
  writeFile(join(store, MARKER), "");
}

/** Inputs that are there stay as they are, with a user's changes. They appear whole or not at all. */
async function inputsOf(store: string): Promise<DemoInputs> {
  const [folder, partial] = [join(store, "inputs"), join(store, ".inputs")];
  if (!existsSync(folder)) {
    writeDemoInputs(demoInputsIn(partial));
    await rename(partial, folder);
  }
  return demoInputsIn(folder);
}

/** A watch tells of an alert once, so every demo watches afresh. The store gets what it lacks of the state and the mail. */
function alertsOf(store: string, inputs: DemoInputs): Promise<AlertChange[]> {
  return inTemporaryFolder(async (scratch) => {
    const { changes } = await watchLocally({ ...inputs, store: scratch, asOf: WATCHED_AT });
    for (const prefix of [WATCH_PREFIX, OUTBOX_PREFIX].filter((each) => existsSync(join(scratch, each)))) {
      await cp(join(scratch, prefix), join(store, prefix), { recursive: true, force: false });
    }
    return changes.filter(({ alert }) => ALERTS_SHOWN.includes(alert.kind));
  });
}

function announced<T>(doing: string, work: () => Promise<T>): Promise<T> {
  if (process.stderr.isTTY) process.stderr.write(`${doing}…\n`);
  return work();
}

/** In a clone, `npm start` puts no `gpuledger` on the PATH. */
function programName(): string[] {
  const script = process.argv[1] ?? "";
  if (script.endsWith(".js")) return ["node", relative(process.cwd(), script)];
  return process.env.npm_command === "exec" ? ["npx", "gpuledger"] : ["gpuledger"];
}
