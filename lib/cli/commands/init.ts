import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Command } from "commander";
import { join as shellCommand } from "shlex";
import { addCommand, type CommonOptions, tellUser } from "../../adapters/command-line.js";
import { PACKAGE_ROOT } from "../../adapters/local/package-root.js";
import { writeFailure } from "../../adapters/local/write-failure.js";
import { openStore } from "../../adapters/open-store.js";
import { DEFAULT_CONFIG } from "../../config/config.js";
import { requireRegion } from "../../config/settings.js";
import { present } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { counted, listed } from "../../core/words.js";
import { parsePolicy } from "../../domain/policy/parse.js";
import { paragraphs } from "../../render/columns.js";
import { combine, type Found, LOOKS_AT, lookInBill, lookInExports } from "../init/discover.js";
import { firstConfig, firstPolicy, scalar } from "../init/first-files.js";
import { requireFolder, requireInputs, withReport } from "../locations.js";
import { print } from "../print.js";

interface Options extends CommonOptions {
  readonly dir: string;
  readonly cur?: string;
  readonly exports?: string;
  readonly region?: string;
  readonly teamLabel?: string;
}

export function register(program: Command): void {
  addCommand(program, "init", "write a first config and policy; it never overwrites a file")
    .option("--dir <folder>", "where config/ and cdk.json go", ".")
    .option("--cur <path>", `a Cost and Usage Report on disk, whose last ${LOOKS_AT.months} months are looked at`)
    .option("--exports <dir>", `the clusters' exports, whose last ${LOOKS_AT.days} days are looked at`)
    .option("--region <region>", "where the stack goes (default: where most GPUs run, or AWS_REGION, or us-east-1)")
    .option("--team-label <key>", "the label and cost tag that names a team (default: team)")
    .action(async (options: Options) => {
      const { dir, cur, exports, teamLabel } = options;
      const config = join(dir, DEFAULT_CONFIG);
      const [policy, app] = [join(dirname(config), "policy.yaml"), join(dir, "cdk.json")];
      await requireFolder(dir, "--dir", { mayBeNew: true });
      const taken = [config, policy].find(existsSync);
      if (taken) {
        const mend = "Edit it, or move it away, or give another folder with --dir.";
        throw new InputError(taken, "it exists, and init never overwrites. Nothing was written.", mend);
      }
      await requireInputs({ store: dir, exports: exports ?? ".", cur }, "Copy a month of the report to disk first.");

      const defaults = parsePolicy(teamLabel === undefined ? "" : `teamLabel: ${scalar(teamLabel)}`, "--team-label");
      const found = combine(
        cur ? await withReport(cur, (report) => lookInBill(report, defaults)) : undefined,
        exports ? await lookInExports(await openStore(exports), defaults) : undefined,
      );
      const region =
        options.region ?? found.region ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || "us-east-1");
      requireRegion(region, "Give one with --region.");

      const packaged = (from: string, file: string): string =>
        relative(from, join(PACKAGE_ROOT, file)).replaceAll("\\", "/");
      const startApp = shellCommand(["node", packaged(dir, "dist/bin/app.js")]);
      if (existsSync(app) && !readFileSync(app, "utf8").includes("dist/bin/app.js")) {
        const deploy = shellCommand(["npx", "cdk", "deploy", "--app", startApp]);
        tellUser(`warning: ${app} starts another app, which a plain \`cdk deploy\` would deploy. Use: ${deploy}`);
      }
      const files = present([
        { path: config, text: firstConfig(found, region) },
        { path: policy, text: firstPolicy(found, defaults, packaged(dirname(policy), "policy.schema.json")) },
        !existsSync(app) && {
          path: app,
          text: `${JSON.stringify({ app: startApp }, null, 2)}\n`,
        },
      ]);
      for (const { path, text } of files) write(path, text);
      const { accounts, clusters, teams, namespaces, unreadable } = found;
      if (unreadable[0])
        tellUser(`warning: ${counted(unreadable.length, "export")} could not be read, such as ${unreadable[0]}`);
      const written = files.map(({ path }) => path);
      const result = { written, region, accounts, clusters: clusters.map(({ name }) => name), teams, namespaces };
      print(options, result, () =>
        paragraphs([
          cur || exports ? describe(found, options, defaults.teamLabel) : [],
          [`Wrote ${listed(written)}, for ${region}.`],
          [
            `Next, put the addresses of finance and the teams into ${policy}${clusters.length > 0 ? "" : `, and the clusters into ${config}`}. Then:`,
            `  ${shellCommand(["npx", "gpuledger", "doctor", "--config", config])}`,
          ],
        ]),
      );
    });
}

function write(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw writeFailure(path, error);
  }
}

function describe({ accounts, clusters, teams, namespaces }: Found, { cur }: Options, teamLabel: string): string[] {
  const line = (what: string, names: readonly string[], none = "none found"): string =>
    printable(`${what}: ${listed(names, 20) || none}`);
  return present([
    cur !== undefined && line("Accounts with GPUs", accounts),
    line(
      "Clusters",
      clusters.map(({ name }) => name),
    ),
    line("Teams", teams, `none found under the label "${teamLabel}". If yours has another name, see --team-label`),
    namespaces.length > 0 && line("Namespaces whose GPU pods name no team", namespaces),
  ]);
}
