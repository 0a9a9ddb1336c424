import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { split } from "shlex";
import { expect, test, vi } from "vitest";
import { readConfig } from "../../lib/config/config.js";
import { startOf } from "../../lib/core/time.js";
import { command } from "../support/command.js";
import { ACCOUNT, Fleet, hours, put, scratchFolder } from "../support/fleet.js";

const MEMBER = "044455556666";
const tagged = (cluster, more = {}) => ({
  tags: { aws_eks_cluster_name: cluster, ...more },
  product_region_code: "eu-west-1",
});

async function init(...flags: string[]) {
  const dir = join(scratchFolder(), "my books");
  const { status, stdout, stderr } = await command("init", "--dir", dir, "--json", ...flags);
  expect([status, stdout && "printed"], stderr).toEqual([0, "printed"]);
  const [deployment] = readConfig(join(dir, "config/deployment.yaml"));
  return { dir, stderr, found: JSON.parse(stdout), deployment, policy: deployment.policy };
}

const inputs = ({ root }: Fleet) => ["--cur", join(root, "cur"), "--exports", join(root, "exports")];

test("with nothing to look at, writes files that synth takes and a cdk.json that finds the app", async () => {
  vi.stubEnv("AWS_REGION", "ap-southeast-2");
  const { dir, deployment, policy } = await init();
  expect(deployment).toMatchObject({ name: "main", region: "ap-southeast-2", covers: "account", clusters: {} });
  expect([Object.keys(policy.teams), policy.warnings]).toEqual([["platform"], []]);
  const [, app] = split(JSON.parse(readFileSync(join(dir, "cdk.json"), "utf8")).app);
  expect(resolve(dir, app)).toBe(resolve("dist/bin/app.js"));
  expect(resolve(dir, "config", /\$schema=(.*)/.exec(policy.source)[1])).toBe(resolve("policy.schema.json"));
});

test("finds the account, region, clusters and teams, and its policy reconciles the same files", async () => {
  const fleet = new Fleet()
    .node("a", { cost: 8, hours: hours(22, 26), row: tagged("eks-prod") })
    .pod("Search", "a", { hours: hours(22, 26) })
    .pod("x", "a", { hours: hours(22, 26), namespace: "notebooks", labels: {} })
    .bill("b", { cost: 8, hours: hours(22, 26), ...tagged("batch", { user_team: "Ads" }) })
    .write();
  const { dir, found, deployment, policy } = await init(...inputs(fleet));
  expect(found).toMatchObject({
    region: "eu-west-1",
    accounts: [ACCOUNT],
    clusters: ["batch", "prod"],
    teams: ["ads", "search"],
    namespaces: ["notebooks"],
  });
  expect(deployment).toMatchObject({
    account: ACCOUNT,
    covers: "account",
    clusters: { batch: {}, prod: { eksName: "eks-prod" } },
  });
  expect(policy).toMatchObject({ startDate: startOf("2026-10-02"), clusters: { prod: { eksName: "eks-prod" } } });
  const flags = [
    "--month",
    "2026-10",
    "--store",
    join(dir, "store"),
    "--policy",
    join(dir, "config/policy.yaml"),
    "--json",
  ];
  expect(JSON.parse((await command("reconcile", ...inputs(fleet), ...flags)).stdout).total).toBe("64.00");
});

test("takes a bill of several accounts for a payer's, and says where each cluster is", async () => {
  const fleet = new Fleet()
    .bill("a", { cost: 8, ...tagged("near") })
    .bill("b", { cost: 8, account: MEMBER, ...tagged("far") })
    .write();
  const { dir, found, deployment } = await init("--cur", join(fleet.root, "cur"), "--region", "us-west-2");
  expect([found.accounts, deployment.covers, deployment.account, deployment.region]).toEqual([
    [MEMBER, ACCOUNT],
    "organization",
    undefined,
    "us-west-2",
  ]);
  expect(readFileSync(join(dir, "config/deployment.yaml"), "utf8")).toMatch(`far: {} # in ${MEMBER}`);
});

test("keeps any name a name, under any label, and passes over a file that it cannot read", async () => {
  const names = ["1001", "null", "r&d: {ml} #1", "true", 'équipe "a"'];
  const fleet = new Fleet().node("a", { cost: 8, hours: hours(2), row: tagged("a: b\nmode: x") });
  for (const name of names) fleet.pod("x", "a", { pod: name, labels: { "example.com/owner": name } });
  put(
    fleet
      .bill("b", { cost: 1, ...tagged("odd name") })
      .write()
      .exportPath("prod", 1, "pods"),
    "not JSON",
  );
  const { stderr, deployment, policy } = await init(...inputs(fleet), "--team-label", "example.com/owner");
  expect(Object.keys(policy.teams).sort()).toEqual([...names, "platform"].sort());
  expect([Object.keys(deployment.clusters), policy.mode, policy.teamLabel]).toEqual([
    ["prod"],
    "showback",
    "example.com/owner",
  ]);
  expect(stderr).toContain("1 export could not be read");
});

test("never overwrites: it leaves a cdk.json, and writes nothing beside a config or a policy", async () => {
  const dir = scratchFolder();
  put(join(dir, "cdk.json"), "mine");
  const { stdout, stderr } = await command("init", "--dir", dir);
  expect(stdout).toMatch(/^Wrote \S+deployment.yaml and \S+policy.yaml, for us-east-1/);
  expect(stderr).toMatch(/starts another app.*cdk deploy --app/);
  expect(readFileSync(join(dir, "cdk.json"), "utf8")).toBe("mine");
  for (const file of ["policy.yaml", "deployment.yaml"]) {
    const other = scratchFolder();
    const path = put(join(other, "config", file), "mine");
    expect(await command("init", "--dir", other)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("never overwrites"),
    });
    expect([readdirSync(other, { recursive: true }).length, readFileSync(path, "utf8")]).toEqual([2, "mine"]);
  }
});

test.each([
  [["--region", "cn-north-1"], "partition `aws`"],
  [["--exports", "nowhere"], "no such folder"],
  [["--exports", "queries"], "no cluster's exports"],
  [["--cur", "s3://bucket/cur"], "local files only"],
])("refuses %j, and writes nothing", async (flags, problem) => {
  const dir = join(scratchFolder(), "new");
  expect(await command("init", "--dir", dir, ...flags)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(problem),
  });
  expect(existsSync(dir)).toBe(false);
});
