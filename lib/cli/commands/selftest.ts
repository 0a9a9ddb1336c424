import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import { splitS3Url } from "../../adapters/aws/s3-url.js";
import { addCommand, type CommonOptions, tellUser } from "../../adapters/command-line.js";
import { writeFailure } from "../../adapters/local/write-failure.js";
import { isS3Url, openStore } from "../../adapters/open-store.js";
import { CHECK_ACCESS } from "../../checks/check.js";
import { InputError, messageOf, Refusal } from "../../core/errors.js";
import { jsonWithAmounts } from "../../core/money.js";
import { formatTime } from "../../core/time.js";
import { VERSION } from "../../core/version.js";
import { readDeployment } from "../../store/deployment.js";
import { exportingClusters } from "../../store/exports.js";
import { EXPORTS_PREFIX } from "../../store/layout.js";
import { requireFolder } from "../locations.js";
import { print } from "../print.js";
import type { Point } from "../selftest/points.js";

interface Options extends CommonOptions {
  readonly store: string;
  readonly mail?: boolean;
  readonly report?: string;
}

export function register(program: Command): void {
  addCommand(program, "selftest", "prove a deployment in its account, on a sample month under a scratch prefix")
    .requiredOption("--store <url>", "the stack's StoreUrl")
    .option("--mail", "also send each address a marked message, as a statement and as an alert")
    .option("--report <file>", "write the result without names, ids or amounts, for a bug report")
    .action(async (options: Options) => {
      const { asOf, report } = options;
      if (!isS3Url(options.store)) {
        const mend =
          "Give the stack's StoreUrl output, as s3://BUCKET. To try gpuledger on a laptop, run `gpuledger demo`.";
        throw new InputError(options.store, "a self-test needs a deployment.", mend);
      }
      if (report) await requireFolder(dirname(report), "--report");
      const store = await openStore(options.store);
      const deployment = await readDeployment(store).catch((cause: unknown) => {
        if (cause instanceof InputError) throw cause;
        throw new Refusal(`${options.store} cannot be read: ${messageOf(cause)}\n${CHECK_ACCESS}`, { cause });
      });
      const { inSession } = await import("../selftest/session.js");
      const { selfTest } = await import("../selftest/selftest.js");
      const points = await inSession({ store, deployment, asOf }, (session) => {
        tellUser(`testing ${deployment.stack} under ${session.scratch.locate("")}. This takes some minutes.`);
        return selfTest(session, options.mail ?? false);
      });
      const passed = points.every(({ status }) => status !== "failed");
      print(options, { ok: passed, points }, () => render(points));
      if (!passed) process.exitCode = 1;
      if (!report) return;

      const { redactor } = await import("../selftest/redact.js");
      const clusters = await exportingClusters(await openStore(store.locate(EXPORTS_PREFIX)));
      const redact = redactor(deployment, [...clusters, splitS3Url(options.store).bucket]);
      const redacted = points.map((each) => ({
        ...each,
        message: redact(each.message),
        mend: each.mend && redact(each.mend),
      }));
      const { version: deployed, region, bill } = deployment;
      const about = {
        at: formatTime(asOf),
        version: VERSION,
        deployed,
        node: process.version,
        region,
        ownExport: bill.ownExport,
      };
      await writeFile(report, `${jsonWithAmounts({ ...about, ok: passed, points: redacted })}\n`).catch(
        (error: unknown) => {
          throw writeFailure(report, error);
        },
      );
      tellUser(`wrote ${report}. Read it before you send it: AWS's own error messages can name anything.`);
    });
}

function render(points: readonly Point[]): string {
  const inWords = (status: Point["status"]): string => status.replaceAll("-", " ");
  const lines = points.map(({ point, status, message, mend }) =>
    [
      inWords(status).padEnd(17),
      point.padEnd(20),
      message,
      ...(mend ? [`${status === "failed" ? "Mend" : "Next"}: ${mend}`] : []),
    ].join(" "),
  );
  const counts = (["proved", "failed", "not-yet-provable"] as const).map(
    (status) => `${points.filter((each) => each.status === status).length} ${inWords(status)}`,
  );
  return [...lines, "", `${counts.join(", ")}.`].join("\n");
}
