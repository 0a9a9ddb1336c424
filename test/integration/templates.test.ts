import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { appOf, configFile, oneDeployment, removeTemporaryFolders, temporaryFolder } from "../stack/synth.js";
import { pythonTools } from "./aws/moto.js";
import { POLICY } from "./aws/small-fleet.js";
import { run } from "./programs.js";

afterAll(removeTemporaryFolders);

/** conda-forge's cfn-lint launcher is broken, so this calls the entry point that the package declares. */
const CFN_LINT = "import sys; from cfnlint.runner import main; sys.exit(main())";

const NEWER_THAN_CFN_LINT = [
  // The CDK's types, which are made from CloudFormation's schema, check this property.
  /^E3002 .*\('WarmUpConfiguration' was unexpected\)/,
  // AWS's service authorization reference lists this action.
  /^W3037 'describetrainingplanextensionhistory' is not one of/,
];

async function lint(template: string, region: string) {
  // W3005 flags the redundant DependsOn that the CDK writes for every function.
  const options = ["--format", "json", "--ignore-checks", "W3005", "--regions", region, "--template", template];
  const linted = await run(join(await pythonTools(), "bin/python"), ["-c", CFN_LINT, ...options]).catch(
    (error) => error,
  );
  const findings = JSON.parse(linted.stdout).map(({ Rule, Message }) => `${Rule.Id} ${Message}`);
  return findings.filter((text) => !NEWER_THAN_CFN_LINT.some((pattern) => pattern.test(text)));
}

/** With no credentials, and a Docker that always fails. The build has already run. */
function cdkSynth(...options: string[]) {
  const output = temporaryFolder();
  const { AWS_ACCESS_KEY_ID: _, AWS_SECRET_ACCESS_KEY: __, CDK_VALIDATION: ___, ...env } = process.env;
  const args = ["synth", "--quiet", "--no-notices", "--no-version-reporting", "--build", "true", "--output", output];
  return run("node_modules/.bin/cdk", [...args, ...options], { env: { ...env, CDK_DOCKER: "false", CI: "true" } }).then(
    () => output,
  );
}

test("cdk synth needs no credentials and no Docker, and cfn-lint passes its template, but not a misspelt one", async () => {
  const template = join(await cdkSynth(), "gpuledger-main.template.json");
  expect(await lint(template, "us-east-1")).toEqual([]);
  writeFileSync(template, readFileSync(template, "utf8").replace("VersioningConfiguration", "Versioning"));
  expect(await lint(template, "us-east-1")).toEqual([expect.stringContaining("E3002")]);
});

test("cdk synth reports a wrong value without a stack trace", async () => {
  const { stdout, stderr } = await cdkSynth("-c", `config=${configFile(oneDeployment({ statementDay: 0 }))}`).catch(
    (error) => error,
  );
  expect(stdout + stderr).toContain("deployments.main.statementDay: Too small");
  expect(stdout + stderr).not.toMatch(/^\s+at /m);
});

test.each([
  ...readdirSync("examples/deployments").map((file) => [file, `examples/deployments/${file}`]),
  ["a policy with addresses", configFile(oneDeployment(), POLICY)],
])("cfn-lint passes every stack of %s", async (_, path) => {
  for (const { templateFullPath, environment } of appOf(path).synth().stacks) {
    expect(await lint(templateFullPath, environment.region)).toEqual([]);
  }
});
