// Runs all parts of a self-test. Those that do not depend on each other run side by side.

import { join as shellCommand } from "shlex";
import { S3Store, s3Client } from "../../adapters/aws/s3-store.js";
import { type Check, examineIfAllowed, examinePoint, ok, warning } from "../../checks/check.js";
import { SAMPLE_PRICES } from "../../checks/sample.js";
import { exportingClusters } from "../../store/exports.js";
import { EXPORTS_PREFIX } from "../../store/layout.js";
import { checkLambda, lakeFormationSettings } from "../doctor/account.js";
import { checkExport } from "../doctor/billing.js";
import { checkExports } from "../doctor/exports.js";
import { checkTopics, FOLLOW_THE_LINK } from "../doctor/subscriptions.js";
import { checkAlarms, checkSchedules } from "../doctor/upkeep.js";
import { checkMail } from "./mail.js";
import { type Point, pointsOf } from "./points.js";
import { checkTables, probeBills, probeStore, probeTwin } from "./probes.js";
import { writeSampleExports, writeSampleReport } from "./sample-files.js";
import type { Session } from "./session.js";
import { checkAlarmRelay, checkWatchRun } from "./watch.js";
import { checkWholeRun } from "./whole-run.js";

export async function selfTest(session: Session, sendsMail: boolean): Promise<Point[]> {
  const { deployment, resources } = session;
  const { region } = deployment;
  await Promise.all([writeSampleExports(session), writeSampleReport(session, SAMPLE_PRICES.draft)]);
  const checks = await Promise.all([
    onTheSample(session, sendsMail),
    probeBills(session),
    probeStore(session),
    examinePoint("export", async () => (resources.export ? checkExport(resources.export) : [])),
    examinePoint("tables", () => checkTables(session)),
    examinePoint("alarm", () => checkAlarmRelay(session)),
    examinePoint("alarms", () => checkAlarms(region, resources.alarms)),
    examinePoint("schedules", () => checkSchedules(region, resources.schedules)),
    checkAddresses(session),
    examineIfAllowed("lambda", async () => (await checkLambda(region)).map(asRemark)),
    examineIfAllowed("lake-formation", async () => {
      const enforced = "Lake Formation is enforced here, so the queries were tried under it.";
      return [
        ok(
          "lake-formation",
          (await lakeFormationSettings(region)).isEnforced ? enforced : "Lake Formation is not enforced here.",
        ),
      ];
    }),
    examinePoint("collectors", () => checkCollectors(session)),
  ]);
  return pointsOf(checks.flat());
}

async function onTheSample(session: Session, sendsMail: boolean): Promise<Check[]> {
  const checks: Check[] = [];
  const isProved = (point: string): boolean => checks.some(({ code, status }) => code === point && status === "ok");
  const step = async (code: string, more: () => Promise<Check[]>): Promise<void> => {
    checks.push(...(await examinePoint(code, more)));
  };
  await step("known-file", () => probeTwin(session, "known-file"));
  if (isProved("known-file")) {
    await step("changed-file", async () => {
      await writeSampleReport(session, SAMPLE_PRICES.final);
      return probeTwin(session, "changed-file");
    });
    await step("run", () => checkWholeRun(session));
  }
  if (isProved("run")) await step("ledger-table", () => probeTwin(session, "ledger-table"));
  await step("watch", () => checkWatchRun(session));
  if (sendsMail) await step("mail", () => checkMail(session));
  return checks;
}

/** Just after a deploy every address is unconfirmed, and a command for each would not fit on a line. */
async function checkAddresses({ store, deployment }: Session): Promise<Check[]> {
  const doctor = shellCommand(["gpuledger", "doctor", "--store", store.locate("")]);
  const short = `${FOLLOW_THE_LINK} For the command that sends a new one, run: ${doctor}`;
  return (await checkTopics(deployment)).map((each) => {
    if (each.code === "other-subscriptions") return { ...asRemark(each), code: "subscriptions" };
    return { ...each, code: "subscriptions", mend: each.mend?.startsWith(FOLLOW_THE_LINK) ? short : each.mend };
  });
}

/** A cluster that has never written is yet to get its collector. One that has fallen silent has failed. */
async function checkCollectors({ store, deployment: { region, clusters }, asOf }: Session): Promise<Check[]> {
  const exports = new S3Store(store.locate(EXPORTS_PREFIX), s3Client(region));
  const writing = await exportingClusters(exports);
  const awaited = clusters.filter((cluster) => !writing.includes(cluster));
  const install = "Install its collector with Helm, and run selftest again after the next full hour.";
  const checks = awaited.map((cluster) => warning("collectors", `${cluster} has not written an hour yet.`, install));
  const listed = clusters.filter((cluster) => writing.includes(cluster));
  const found = writing.length > 0 ? await checkExports(exports, asOf, listed) : [];
  // Its warnings are of clusters that the config does not list, which may have been retired.
  const recency = found.filter(({ code, status }) => code === "exports" && status !== "warning");
  checks.push(...recency.map((each) => ({ ...each, code: "collectors" })));
  if (checks.length > 0) return checks;
  return [warning("collectors", "The config lists no cluster.", "Add each under `clusters`, and deploy again.")];
}

/** For a warning that waiting does not settle, and that is no fault either. */
function asRemark(check: Check): Check {
  return check.status === "warning" ? { ...check, status: "ok" } : check;
}
