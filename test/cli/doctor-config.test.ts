import { afterAll, expect, test } from "vitest";
import { REPORT_COLUMNS } from "../../lib/adapters/sql/projection.js";
import { failure, json } from "../adapters/aws/endpoint.js";
import { FakeAccount } from "../adapters/aws/fake-account.js";
import { scripted } from "../adapters/aws/scripted.js";
import { ACCOUNT, configFile, oneDeployment, removeTemporaryFolders } from "../stack/synth.js";
import { command } from "../support/command.js";

afterAll(removeTemporaryFolders);

const POLICY = "finance: { email: finance@example.com }\nteams: { platform: { email: platform@example.com } }";
const ROLE = `arn:aws:iam::${ACCOUNT}:role/cdk-hnb659fds-cfn-exec-role-${ACCOUNT}-eu-west-1`;
const denied =
  (message = "You are not authorized") =>
  (request) =>
    failure(request, 400, "AccessDeniedException", message);
const administeredBy = (name) => ({
  DataLakeAdmins: [{ DataLakePrincipalIdentifier: `arn:aws:iam::${ACCOUNT}:${name}` }],
});
const report = (Name, table = "COST_AND_USAGE_REPORT") => ({
  Name,
  DataQuery: { QueryStatement: `SELECT a FROM ${table}` },
  DestinationConfigurations: { S3Destination: { S3Bucket: "old" } },
});

async function doctor(
  change,
  { settings = {}, config = oneDeployment({ region: "eu-west-1", ...settings }), policy = POLICY } = {},
) {
  const account = new FakeAccount();
  typeof change === "function" ? change(account) : Object.assign(account, change);
  await scripted(account.services);
  const { status, stdout } = await command("doctor", "--config", configFile(config, policy), "--json");
  const { checks } = JSON.parse(stdout);
  const faults = checks.filter((check) => check.status !== "ok");
  return {
    status,
    codes: checks.map(({ code }) => code),
    faults: faults.map((each) => `${each.status} ${each.code}: ${each.message} ${each.mend}`),
  };
}

test("a ready account passes every check", async () => {
  const codes = [
    "config",
    "partition",
    "bootstrap",
    "lake-formation",
    "export-quota",
    "lambda",
    "cost-explorer",
    "tags",
    "tags",
  ];
  expect(await doctor({})).toEqual({ status: 0, faults: [], codes });
});

test.each([
  ["another partition", { partition: "aws-us-gov" }, /^problem partition: .*aws-us-gov/],
  ["another account", { id: "444455556666" }, /^warning account: .*Nothing in it was checked/],
  [
    "no bootstrap",
    { parameters: {} },
    /^problem bootstrap: .*missing.*npx cdk bootstrap aws:\/\/123456789012\/eu-west-1$/,
  ],
  ["an old bootstrap", { parameters: { "/cdk-bootstrap/hnb659fds/version": "5" } }, /^problem bootstrap: .*too old/],
  ["a bootstrap of its own", { parameters: { "/cdk-bootstrap/acme/version": "29" } }, /^warning bootstrap: .*"acme"/],
  [
    "Lake Formation",
    { lakeSettings: {} },
    new RegExp(`^problem lake-formation: .*grant-permissions.*CREATE_DATABASE.*${ROLE}`),
  ],
  [
    "five reports",
    ({ dataExports }) => [1, 2, 3, 4, 5].map((n) => dataExports.add(report(`r${n}`))),
    /^problem export-quota: .*5 of the 5/,
  ],
  [
    "an earlier stack's export",
    ({ dataExports }) => dataExports.add(report("gpuledger-main")),
    /^problem export-quota: .*bucket old/,
  ],
  ["a new account's limits", { concurrency: 10 }, /^warning lambda: .*`memoryMb` is 2048/],
  [
    "grants that the caller is not shown",
    { lakeSettings: administeredBy("role/other"), creators: ["another"] },
    /^warning lake-formation/,
  ],
  ["no grant, as its administrator sees", { lakeSettings: administeredBy("user/deployer") }, /^problem lake-formation/],
  ["no cluster tag", { activeTags: ["team"] }, /^warning tags: .*aws:eks:cluster-name is not active/],
  ["no team tag", { activeTags: ["eks:cluster-name"] }, /^warning tags: .*tag team is not active/],
  [
    "a caller who may not look",
    ({ services }) => Object.assign(services, { ssm: denied() }),
    /^warning bootstrap: .*could not run/,
  ],
])("an account with %s is told so, with the mend", async (_, change, fault) => {
  const { status, faults } = await doctor(change);
  expect(faults).toEqual([expect.stringMatching(fault)]);
  expect(status).toBe(faults[0].startsWith("problem") ? 1 : 0);
});

test.each([
  ["Lake Formation and the grant", { lakeSettings: {}, creators: [ROLE] }],
  ["Lake Formation that lets all create", { lakeSettings: {}, creators: ["IAM_ALLOWED_PRINCIPALS"] }],
  [
    "Lake Formation, of which the role is an administrator",
    { lakeSettings: { DataLakeAdmins: [{ DataLakePrincipalIdentifier: ROLE }] } },
  ],
  [
    "five exports of other tables",
    ({ dataExports }) => [1, 2, 3, 4, 5].map((n) => dataExports.add(report(`r${n}`, "FOCUS_1_2_AWS"))),
  ],
])("an account with %s is ready", async (_, change) => {
  expect((await doctor(change)).faults).toEqual([]);
});

test("a member that is denied Cost Explorer can go without it, and is told to ask the payer about the tags", async () => {
  const member = ({ services }) => Object.assign(services, { ce: denied("User not enabled for cost explorer access") });
  const tags = expect.stringMatching(/^warning tags: .*payer account/);
  expect((await doctor(member)).faults).toEqual([
    expect.stringMatching(/^problem cost-explorer: .*costExplorer: false/),
    tags,
  ]);
  expect((await doctor(member, { settings: { costExplorer: false } })).faults).toEqual([tags]);
});

test("an existing report is looked up in place of the export's quota", async () => {
  const settings = { bill: { database: "d", table: "t", location: "s3://cur/x/" } };
  const withColumns =
    (columns) =>
    ({ services }) => {
      const Columns = columns.map(({ name, type }) => ({ Name: name, Type: type }));
      services.glue = () => json({ Table: { StorageDescriptor: { Location: "s3://cur/x", Columns } } });
    };
  const fit = await doctor(withColumns(REPORT_COLUMNS), { settings });
  expect([fit.faults, fit.codes.includes("export-quota")]).toEqual([[], false]);
  const other = withColumns(REPORT_COLUMNS.filter(({ name }) => !name.endsWith("usage_type")));
  expect((await doctor(other, { settings })).faults).toEqual([expect.stringContaining("not a Cost and Usage Report")]);
});

test("a config's own mistakes, and a policy that mails nobody, are found first", async () => {
  expect((await doctor({}, { settings: { region: "us-gov-west-1" } })).faults).toEqual([
    expect.stringMatching(/^problem config: .*line 1.*partition `aws`/),
  ]);
  expect((await doctor({}, { policy: "" })).faults).toEqual([
    expect.stringContaining("finance.email"),
    expect.stringContaining("teams.platform.email"),
  ]);
});

test("of several deployments, those of the credentials' account are checked", async () => {
  const of = (account) => ({ account, region: "eu-west-1" });
  const config = JSON.stringify({ deployments: { ours: of(ACCOUNT), theirs: of("444455556666") } });
  const { codes, faults } = await doctor({}, { config });
  expect([codes.filter((code) => code === "bootstrap").length, faults]).toEqual([
    1,
    [expect.stringMatching(/^warning account: theirs: /)],
  ]);
});

test("more memory than a new account can have is a problem, and only there", async () => {
  const settings = { memoryMb: 4096 };
  expect([(await doctor({ concurrency: 10 }, { settings })).status, (await doctor({}, { settings })).status]).toEqual([
    1, 0,
  ]);
});
