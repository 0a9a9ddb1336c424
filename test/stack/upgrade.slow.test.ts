// The released template against today's.

import { readFileSync } from "node:fs";
import { split } from "shlex";
import { afterAll, describe, expect, test } from "vitest";
import { deployedPolicy } from "../../lib/adapters/aws/deployment.js";
import { SnsNotifier } from "../../lib/adapters/aws/sns-notifier.js";
import { LATER_COLUMNS } from "../../lib/adapters/sql/projection.js";
import { enqueue, sendWaiting } from "../../lib/pipeline/mail/deliver.js";
import { findDeployment } from "../../lib/store/deployment.js";
import { failure } from "../adapters/aws/endpoint.js";
import { FakeAccount } from "../adapters/aws/fake-account.js";
import { scripted } from "../adapters/aws/scripted.js";
import { command } from "../support/command.js";
import { MemoryStore } from "../support/memory-store.js";
import { allows } from "./iam.js";
import { provide } from "./provider.js";
import { RELEASED_FOLDER, released } from "./released.js";
import { SubscriptionsModel } from "./subscriptions-model.js";
import { removeTemporaryFolders, STACK_ID, synthesize } from "./synth.js";

afterAll(removeTemporaryFolders);

const [CONFIG, POLICY] = ["deployment", "policy"].map((name) =>
  readFileSync(`${RELEASED_FOLDER}/${name}.yaml`, "utf8"),
);
const [today] = synthesize(CONFIG, POLICY);
const { statements, alerts } = released.record.topics;

test("every released resource is still there, and none that CloudFormation would replace has changed", () => {
  const FIXED = ["Name", "Path", "RoleName", "FunctionName", "ServiceToken", "Endpoint", "TopicArn", "DatabaseName"];
  const identity = ({ id, type, properties }) => [
    id,
    type,
    ...FIXED.map((key) => properties[key]),
    (properties.TableInput ?? properties.DatabaseInput)?.Name,
  ];
  const kept = released.resources.map(({ id }) => today.resources.find((each) => each.id === id));
  expect(kept.map((each) => each && identity(each))).toEqual(released.resources.map(identity));
});

test("the report's table only gains columns", () => {
  const table = (stack) => structuredClone(stack.one("AWS::Glue::Table", "CatalogReport").properties);
  const now = table(today);
  const storage = now.TableInput.StorageDescriptor;
  storage.Columns = storage.Columns.filter(({ Name }) => !LATER_COLUMNS.includes(Name));
  expect(now).toEqual(table(released));
});

test("the publishers, the export and the check all come before any filter changes", () => {
  const publishers = ["publish", "watch", "alarm"].map((entry) => today.lambda(entry).id);
  const risks = ["UpgradeCheck", "ExportMaker", "Export"].map((type) => today.one(`Custom::GpuLedger${type}`).id);
  for (const { id } of today.all("AWS::SNS::Subscription")) {
    expect([...today.predecessorsOf(id)]).toEqual(expect.arrayContaining([...publishers, ...risks]));
  }
});

test.each([
  ["0.1.0-stack/template.json", 1],
  ["format-2-stack/deployment.json", 2],
])("the deployment's record in %s opens whole", async (file, format) => {
  const record = format === 1 ? released.record : JSON.parse(readFileSync(`test/fixtures/${file}`, "utf8"));
  const store = new MemoryStore();
  await store.put("deployment.json", JSON.stringify(record));
  expect(await findDeployment(store)).toEqual({ ...record, format });
});

describe("a released stack's mail", () => {
  async function world() {
    const [model, account, store] = [new SubscriptionsModel(), new FakeAccount(), new MemoryStore()];
    model.deploy(released);
    model.confirmAll();
    account.dataExports.add(today.record.resources.export);
    const s3 = () => ({ body: JSON.stringify(model.stack.record) });
    await scripted({ ...account.services, sns: model.sns, cloudformation: model.cloudformation, s3 });
    const drop = (topic, address) => model.subscriptions.delete(model.find(topic, address)[0]);

    const doctor = async () => {
      const { stdout } = await command("doctor", "--config", `${RELEASED_FOLDER}/deployment.yaml`, "--json");
      return JSON.parse(stdout).checks.filter(({ code }) => code === "upgrade")[0];
    };
    /** Today's publisher sends a statement to each reader, and what still waits. */
    const publish = async (subject: string) => {
      const audiences = [{ kind: "finance" }, { kind: "team", team: "ads" }];
      const messages = audiences.map((audience) => ({
        id: subject + audience.kind,
        channel: "text",
        audience,
        subject,
        body: "B",
      }));
      await enqueue(store, "statements", messages);
      await sendWaiting(
        { store, notifier: new SnsNotifier(today.record, deployedPolicy(today.record)) },
        "statements",
        0,
      );
    };
    const deploy = async (stack) => {
      const { Status, Reason } = await provide(stack, stack.one("Custom::GpuLedgerUpgradeCheck"), "Create");
      if (Status !== "SUCCESS") throw new Error(Reason);
      model.deploy(stack);
    };
    const follow = async (line: string) => {
      const words = split(line);
      const flag = (name) => words[words.indexOf(name) + 1];
      if (words[0] === "aws") return model.setFilter(flag("--subscription-arn"), JSON.parse(flag("--attribute-value")));
      const context = words.filter((_, index) => words[index - 1] === "-c").map((pair) => pair.split("="));
      await deploy(synthesize(CONFIG, POLICY, Object.fromEntries(context))[0]);
    };
    const unconfirmed = () =>
      [...model.subscriptions.values()].filter(({ confirmed }) => !confirmed).map(({ Endpoint }) => Endpoint);
    return { model, deploy, drop, doctor, publish, follow, unconfirmed };
  }

  test("arrives before and after one plain deploy, and nobody confirms again", async () => {
    const { model, deploy, doctor, publish, unconfirmed } = await world();
    expect((await doctor()).status).toBe("ok");
    await publish("before");
    await deploy(today);
    await publish("after");
    expect(unconfirmed()).toEqual([]);
    expect(model.mail).toEqual({ "finance@example.com": ["before", "after"], "ML@example.com": ["before", "after"] });
  });

  test("with subscriptions dropped or made again by hand, arrives whole by the steps that doctor gives", async () => {
    const { model, deploy, drop, doctor, publish, follow, unconfirmed } = await world();
    for (const [topic, address] of [
      [statements, "finance@example.com"],
      [statements, "ML@example.com"],
      [alerts, "finance@example.com"],
    ]) {
      drop(topic, address);
    }
    model.subscribe({
      TopicArn: statements,
      Endpoint: "ML@example.com",
      FilterPolicy: { audience: ["team:search", "team:ads"] },
    });
    expect((await doctor()).mend).toContain("Have ML@example.com confirm");
    model.confirmAll();
    // CloudFormation would fail half-way, so the stack's own check stops the deploy first.
    expect(() => model.deploy(today)).toThrow("NotFound");
    await expect(deploy(today)).rejects.toThrow(/finance@example.com and ML@example.com.*doctor --config/);

    const { status, message, mend } = await doctor();
    expect([status, message]).toEqual([
      "problem",
      expect.stringMatching(
        /finance@example.com \(statements, dropped by SNS\).*ML@example.com \(statements, made by hand\)/,
      ),
    ]);
    const [, ...steps] = mend.split("\n");
    for (const [index, step] of steps.entries()) {
      await follow(step);
      await publish(`step ${index + 1}`);
      // Half-way, it gives the steps that are left.
      if (index === 0) expect((await doctor()).mend.split("\n").slice(1)).toEqual(steps.slice(1));
    }
    expect([unconfirmed(), (await doctor()).status]).toEqual([["finance@example.com", "finance@example.com"], "ok"]);
    model.confirmAll();
    await publish("step 4");
    const all = ["step 1", "step 2", "step 3", "step 4"];
    expect(model.mail).toEqual({ "finance@example.com": all, "ML@example.com": all });
    expect(model.owned.size).toBe(6);
  });

  test("that a failed rollback has left stuck is named first, with the command that frees it", async () => {
    const { model, doctor } = await world();
    [model.stuck] = model.owned.keys();
    expect((await doctor()).mend).toMatch(
      new RegExp(`continue-update-rollback .* --resources-to-skip ${model.stuck}$`),
    );
  });

  test("once upgraded, lets a team be added to an address whose subscription SNS has dropped", async () => {
    const { model, drop, doctor } = await world();
    model.deploy(today);
    drop(statements, "ML@example.com");
    expect((await doctor()).status).toBe("ok");
    expect(() => model.deploy(synthesize(CONFIG, `${POLICY}  new: { email: ML@example.com }`)[0])).not.toThrow();
  });
});

test("the stack's check may read what it asks for, and lets a deploy go on when it cannot", async () => {
  const check = today.one("Custom::GpuLedgerUpgradeCheck");
  const granted = today.statementsOf(today.providerOf(check).properties.Role);
  const calls = [
    ["s3:GetObject", `${today.one("AWS::S3::Bucket").arn}/deployment.json`],
    ["cloudformation:ListStackResources", STACK_ID],
    ["sns:ListSubscriptionsByTopic", statements],
    ["sns:GetSubscriptionAttributes", alerts],
  ];
  expect(calls.filter(([action, resource]) => !allows(granted, { action, resource }))).toEqual([]);
  await scripted({ s3: (request) => failure(request, 403, "AccessDenied") });
  expect((await provide(today, check, "Create")).Status).toBe("SUCCESS");
});
