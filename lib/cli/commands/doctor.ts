import type { Command } from "commander";
import { addCommand, type CommonOptions } from "../../adapters/command-line.js";
import { isS3Url, openStore } from "../../adapters/open-store.js";
import { type Check, examine, ok, warning } from "../../checks/check.js";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { counted } from "../../core/words.js";
import { findDeployment } from "../../store/deployment.js";
import { readMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { checkExports } from "../doctor/exports.js";
import { checkReport } from "../doctor/report.js";
import { withReport } from "../locations.js";
import { policyOrDefaults } from "../policy.js";
import { print } from "../print.js";

interface Options extends CommonOptions {
  readonly config?: string;
  readonly store?: string;
  readonly cur?: string;
  readonly exports?: string;
  readonly policy?: string;
}

export function register(program: Command): void {
  addCommand(program, "doctor", "check a set-up, and say how to mend what is wrong")
    .option("--config <file>", "a deployment's config, to check its account before a deploy")
    .option("--store <dir>", "a deployment's StoreUrl, to check all of it; or a folder")
    .option("--cur <path>", "a Cost and Usage Report on disk")
    .option("--exports <dir>", "the clusters' exports: a folder or an s3:// URL")
    .option("--policy <file>", "the policy that goes with --cur")
    .action(async (options: Options) => {
      const checks = [
        ...(await configChecks(options)),
        ...(await fileChecks(options)),
        ...(await storeChecks(options)),
      ];
      if (checks.length === 0) {
        const mend =
          "Give a config with --config, a deployment with --store s3://BUCKET, or files with --cur, --exports and --policy.";
        throw new InputError("doctor", "there is nothing to check.", mend);
      }
      const healthy = checks.every(({ status }) => status !== "problem");
      print(options, { ok: healthy, checks }, () => render(checks));
      if (!healthy) process.exitCode = 1;
    });
}

async function configChecks({ config, asOf }: Options): Promise<Check[]> {
  if (config === undefined) return [];
  const { checkConfig } = await import("../doctor/config.js");
  return examine("config", () => checkConfig(config, asOf));
}

async function storeChecks({ store: location, asOf }: Options): Promise<Check[]> {
  if (location === undefined) return [];
  const store = await openStore(location);
  if (!isS3Url(location)) return examine("store", () => checkMonths(store));

  const { checkDeployment } = await import("../doctor/deployment.js");
  return examine("store", async () => {
    const deployment = await findDeployment(store);
    if (deployment) return checkDeployment(store, deployment, asOf);
    const mend = "To check a deployment, give its stack's StoreUrl output.";
    return [...(await checkMonths(store)), warning("store", `${location} belongs to no deployment.`, mend)];
  });
}

/** Opens each month. `gpuledger verify` goes on to add one up. */
async function checkMonths(store: ObjectStore): Promise<Check[]> {
  const months = (await readMonths(store)).map(({ month, statement }) => `${month} (${statement.status})`);
  if (months.length > 0) return [ok("store", `The store holds ${months.join(", ")}.`)];
  return [warning("store", `${store.locate("")} holds no month.`, "Check the path, or run `gpuledger reconcile`.")];
}

async function fileChecks({ cur, exports, policy: path, asOf }: Options): Promise<Check[]> {
  const policy = policyOrDefaults(path);
  return [
    ...(path ? [ok("policy", `${path} is valid.`)] : []),
    ...(cur ? await examine("report", () => withReport(cur, (report) => checkReport(report, policy, asOf))) : []),
    ...(exports ? await examine("exports", async () => checkExports(await openStore(exports), asOf)) : []),
  ];
}

function render(checks: readonly Check[]): string {
  const lines = checks.flatMap(({ status, message, mend }) =>
    `${message}${mend ? `\nMend: ${mend}` : ""}`
      .split("\n")
      .map((line, index) => `${(index === 0 ? status : "").padEnd(9)}${printable(line)}`),
  );
  const count = (status: Check["status"]): string =>
    counted(checks.filter((check) => check.status === status).length, status);
  return [...lines, "", `${count("problem")}, ${count("warning")}.`].join("\n");
}
