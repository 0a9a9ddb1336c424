import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deployedPolicy } from "../../lib/adapters/aws/deployment.js";
import { readConfig } from "../../lib/stack/index.js";
import { put } from "../support/fleet.js";
import { allows, trusts } from "./iam.js";
import { configFile, oneDeployment, removeTemporaryFolders, synthesize, temporaryFolder } from "./synth.js";

afterAll(removeTemporaryFolders);

const deployments = {
  us: { account: "111111111111", region: "us-east-1" },
  eu: { account: "222222222222", region: "eu-west-1" },
};
const LICENCE = "fixedCosts: [{ name: Licence, monthly: 5, deployment: eu }]";

let [hub, member, reader] = [];
beforeAll(() => {
  const stacks = synthesize(JSON.stringify({ hub: "us", deployments }), LICENCE);
  [hub, member] = ["us", "eu"].map((name) => stacks.find(({ record }) => record.name === name));
  reader = member.one("AWS::IAM::Role", "SummaryReader");
});

test("of all roles in both accounts, only the hub's publish function can take the member's reader", () => {
  const takers = [hub, member].flatMap((stack) => stack.all("AWS::IAM::Role")).filter(({ arn }) => trusts(reader, arn));
  const publish = hub.lambda("publish").properties.Role;
  expect(takers.map(({ arn }) => arn)).toEqual([publish]);
  expect(allows(hub.statementsOf(publish), { action: "sts:AssumeRole", resource: reader.arn })).toBe(true);
  expect(hub.record.group.members).toEqual([{ name: "eu", region: "eu-west-1", role: reader.arn }]);
});

test("the reader can read and list the summaries, and nothing else of the bucket", () => {
  const bucket = member.one("AWS::S3::Bucket").arn;
  const may = (action, resource, context = {}) =>
    allows(member.statementsOf(reader.arn), { action, resource, context });
  const prefixes = ["summaries/", "exports/", "runs/", "report/", "statements/", ""];
  expect(prefixes.filter((prefix) => may("s3:GetObject", `${bucket}/${prefix}x`))).toEqual(["summaries/"]);
  expect(prefixes.filter((prefix) => may("s3:ListBucket", bucket, { "s3:prefix": prefix }))).toEqual(["summaries/"]);
  expect(may("s3:PutObject", `${bucket}/summaries/x`)).toBe(false);
});

test("each of several deployments knows its name and its hub, and a lone one's policy stays as it is", () => {
  expect(deployedPolicy(member.record)).toMatchObject({ deployment: "eu", hub: "us" });
  const [lone] = readConfig(configFile(oneDeployment()));
  expect(deployedPolicy({ ...lone, accounts: null, policyBase64: btoa("mode: showback") }).source).toBe(
    "mode: showback",
  );
});

test.each([
  [{ hub: "asia", deployments }, "", "hub: there is no deployment asia"],
  [{ deployments }, LICENCE.replace("eu", "asia"), "it names the deployment asia"],
  [{ deployments }, LICENCE.replace(", deployment: eu", ""), "Give that entry a `deployment`"],
  [{ deployments }, "statements: { journal: { entity: { us: Inc } } }", "has none for eu"],
  [{ deployments }, "hub: us", "which a stack takes from the config"],
])("%j with the policy %j is refused", (config, policy, message) => {
  expect(() => readConfig(configFile(JSON.stringify(config), policy))).toThrow(message);
});

test("each deployment may have an entry of the same name, but no reader whom the hub's policy lacks", () => {
  const both = "fixedCosts: [{ name: x, monthly: 5, deployment: eu }, { name: x, monthly: 9, deployment: us }]";
  expect(readConfig(configFile(JSON.stringify({ deployments }), both))).toHaveLength(2);
  const own = put(join(temporaryFolder(), "eu.yaml"), "teams: { vision: { email: vision@example.com } }");
  const config = { hub: "us", deployments: { ...deployments, eu: { ...deployments.eu, policy: own } } };
  expect(() => readConfig(configFile(JSON.stringify(config)))).toThrow(
    "teams.vision.email, which the hub's policy lacks",
  );
});

test("the hub's publish function is made only after every policy of its role", () => {
  const { id, properties } = hub.lambda("publish");
  const { ref } = hub.resources.find(({ arn }) => arn === properties.Role);
  const policies = hub.resources.filter((each) => each.properties.Roles?.includes(ref)).map((each) => each.id);
  expect(policies.length).toBeGreaterThan(0);
  expect([...hub.predecessorsOf(id)]).toEqual(expect.arrayContaining(policies));
});
