// The export outside us-east-1: the bundled maker and the CDK's own provider, given CloudFormation's requests.

import { symlinkSync } from "node:fs";
import https from "node:https";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { Writable } from "node:stream";
import { afterAll, expect, test, vi } from "vitest";
import { LATER_COLUMNS } from "../../lib/adapters/sql/projection.js";
import { failure } from "../adapters/aws/endpoint.js";
import { FakeDataExports } from "../adapters/aws/fake-data-exports.js";
import { scripted } from "../adapters/aws/scripted.js";
import { allows } from "./iam.js";
import { provide, REQUEST_IDS } from "./provider.js";
import { released } from "./released.js";
import { ACCOUNT, EXPORT_ARN, oneDeployment, removeTemporaryFolders, synthesize } from "./synth.js";

afterAll(removeTemporaryFolders);

const [stack] = synthesize(oneDeployment({ region: "eu-west-1" }));
const [maker, remover] = ["Custom::GpuLedgerExportMaker", "Custom::GpuLedgerExport"].map((type) => stack.one(type));
const { folder } = stack.providerOf(remover);
// Lambda's runtime gives the CDK's provider the SDK.
symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
const RELEASED_EXPORT = JSON.parse(released.one("Custom::GpuLedgerExport").properties.Create).parameters.Export;
const columnsOf = ({ DataQuery }) =>
  /^SELECT (.*) FROM COST_AND_USAGE_REPORT$/.exec(DataQuery.QueryStatement)[1].split(", ");

/** It is the release's export in all but the later columns. */
function expectReleasedWithLaterColumns({ ExportArn: _, ...found }) {
  expect(columnsOf(found).sort()).toEqual([...columnsOf(RELEASED_EXPORT), ...LATER_COLUMNS].sort());
  const { QueryStatement } = RELEASED_EXPORT.DataQuery;
  expect({ ...found, DataQuery: { ...found.DataQuery, QueryStatement } }).toEqual(RELEASED_EXPORT);
}

async function world() {
  const service = new FakeDataExports();
  const aws = await scripted({ "bcm-data-exports": service.answer });
  const make = (type: string, milliseconds?: number) => provide(stack, maker, type, milliseconds);
  const remove = async (RequestType: string, PhysicalResourceId?: string) => {
    let answer = "";
    vi.spyOn(console, "log").mockReturnValue();
    // This provider answers only over TLS, so its answer is taken before it is sent.
    vi.spyOn(https, "request").mockImplementation((_, respond) =>
      new Writable({
        write(chunk, _encoding, done) {
          answer += chunk;
          done();
        },
      }).on("finish", () => respond({ statusCode: 200, resume() {} })),
    );
    const { handler } = createRequire(import.meta.url)(join(folder, "index.js"));
    const event = { ...REQUEST_IDS, RequestType, PhysicalResourceId, ResponseURL: "https://127.0.0.1:9/" };
    await handler(
      { ...event, ResourceProperties: { ...remover.properties, InstallLatestAwsSdk: "false" } },
      { logStreamName: "log" },
    );
    return JSON.parse(answer);
  };
  return { service, aws, make, remove };
}

test("is made in us-east-1 with the release's definition, though the role's policy is slow to take effect", async () => {
  const { service, aws, make } = await world();
  aws.once("ListExports", (request) => failure(request, 400, "AccessDeniedException"));
  expect(await make("Create")).toMatchObject({
    Status: "SUCCESS",
    RequestId: "request",
    Data: { ExportArn: EXPORT_ARN },
  });
  expectReleasedWithLaterColumns(service.exports.get(EXPORT_ARN).Export);
  expect(RELEASED_EXPORT.DestinationConfigurations.S3Destination.S3Region).toBe("eu-west-1");
});

test("that is refused fails the deploy with the reason, and is rolled back with no further call", async () => {
  const { aws, make } = await world();
  aws.once("CreateExport", (request) =>
    failure(request, 400, "AccessDeniedException", "Denied by an organization policy"),
  );
  expect(await make("Create", 200_000)).toMatchObject({ Status: "FAILED", Reason: "Denied by an organization policy" });
  expect(await make("Delete")).toMatchObject({ Status: "SUCCESS" });
  expect(aws.asked("DeleteExport")).toEqual([]);
  expect(stack.predecessorsOf(remover.id)).toContain(maker.id);
});

test("of a released stack gains its columns in place, outlives a rollback of the upgrade, and goes with the stack", async () => {
  const { service, aws, make, remove } = await world();
  service.add(RELEASED_EXPORT);
  const { PhysicalResourceId, Data } = await make("Create");
  expect(Data.ExportArn).toBe(EXPORT_ARN);
  // Another id would make CloudFormation delete the old one.
  expect(await remove("Update", EXPORT_ARN)).toMatchObject({ Status: "SUCCESS", PhysicalResourceId: EXPORT_ARN });
  expect(await make("Delete")).toMatchObject({ Status: "SUCCESS", PhysicalResourceId });
  expectReleasedWithLaterColumns(service.exports.get(EXPORT_ARN).Export);
  // A later deploy finds nothing to change.
  await make("Update");
  expect([service.exports.size, aws.asked("UpdateExport").length, aws.asked("CreateExport")]).toEqual([1, 1, []]);
  for (const _ of ["once", "when it is already gone"])
    expect(await remove("Delete", EXPORT_ARN)).toMatchObject({ Status: "SUCCESS" });
  expect(service.exports.size).toBe(0);
});

test("is made again if it was deleted, put right if it was edited, and never taken for another bucket's", async () => {
  const { service, make } = await world();
  const namesake = structuredClone(RELEASED_EXPORT);
  namesake.DestinationConfigurations.S3Destination.S3Bucket = "another";
  service.add(namesake);
  const { ExportArn } = (await make("Update")).Data;
  expect([...service.exports.keys()]).toEqual([EXPORT_ARN, ExportArn]);
  service.exports.get(ExportArn).Export.DataQuery.TableConfigurations.COST_AND_USAGE_REPORT.TIME_GRANULARITY = "DAILY";
  expect((await make("Update")).Data).toEqual({ ExportArn });
  expectReleasedWithLaterColumns(service.exports.get(ExportArn).Export);
});

test("has providers whose permissions exist before they do, and which cannot hold a deploy for over five minutes", () => {
  const table = `arn:aws:bcm-data-exports:us-east-1:${ACCOUNT}:table/COST_AND_USAGE_REPORT`;
  const bucket = stack.one("AWS::S3::Bucket").arn;
  for (const [resource, calls] of [
    [maker, { ListExports: "*", GetExport: EXPORT_ARN, CreateExport: table, UpdateExport: EXPORT_ARN }],
    [remover, { DeleteExport: EXPORT_ARN }],
    [stack.one("Custom::GpuLedgerDeployment"), { "s3:PutObject": `${bucket}/deployment.json` }],
  ]) {
    const { id, properties } = stack.providerOf(resource);
    const earlier = stack.all("AWS::IAM::Policy").filter((policy) => stack.predecessorsOf(id).has(policy.id));
    const statements = earlier
      .filter((policy) => properties.Role.endsWith(`/${policy.properties.Roles[0]}`))
      .flatMap((policy) => policy.properties.PolicyDocument.Statement);
    for (const [name, arn] of Object.entries(calls)) {
      expect(
        allows(statements, { action: name.includes(":") ? name : `bcm-data-exports:${name}`, resource: arn }),
      ).toBe(true);
    }
    expect(Number(resource.properties.ServiceTimeout)).toBe(300);
  }
  expect(stack.predecessorsOf(maker.id)).toContain(stack.one("AWS::S3::BucketPolicy").id);
});
