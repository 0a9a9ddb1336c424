import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pointsOf } from "../../lib/cli/selftest/points.js";
import { redactor } from "../../lib/cli/selftest/redact.js";
import { failure } from "../adapters/aws/endpoint.js";
import { FakeS3 } from "../adapters/aws/fake-s3.js";
import { scripted } from "../adapters/aws/scripted.js";
import { released } from "../stack/released.js";
import { command } from "../support/command.js";

const RECORD = JSON.parse(readFileSync("test/fixtures/format-2-stack/deployment.json", "utf8"));

test("a folder, and a stack whose functions would take a self-test for a real run, are refused with nothing written", async () => {
  const s3 = new FakeS3();
  s3.set("books/deployment.json", JSON.stringify(released.record));
  const aws = await scripted({ s3: s3.answer });
  expect(await command("selftest", "--store", "store")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("StoreUrl"),
  });
  expect(await command("selftest", "--store", "s3://books")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Deploy this version"),
  });
  expect([aws.asked("PUT"), aws.asked("POST")]).toEqual([[], []]);
});

test("a bucket that cannot be reached is named, with what to check", async () => {
  await scripted({ s3: (request) => failure(request, 400, "ExpiredToken") });
  const { status, stderr } = await command("selftest", "--store", "s3://books");
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/s3:..books cannot be read: ExpiredToken\n.*AWS_PROFILE/),
  ]);
});

test("a point is one line, and is as good as the worst of its checks", () => {
  const check = (status, message, mend) => ({ code: "collectors", status, message, mend });
  const points = pointsOf([
    check("ok", "Fine.", null),
    check("problem", "A\nfailed.", "Do."),
    check("warning", "Later.", "Wait."),
    check("problem", "B failed.", "Do."),
  ]);
  expect(points.find(({ point }) => point === "collectors")).toMatchObject({
    status: "failed",
    message: "A failed. B failed.",
    mend: "Do.",
  });
  expect(points.filter(({ status }) => status === "proved")).toEqual([]);
});

test("a bug report keeps the action that was denied, and loses who, where and how much", () => {
  const redact = redactor(RECORD, ["secret-lab"]);
  expect(
    redact(
      "User: arn:aws:sts::123456789012:assumed-role/books-Role/x is not authorized to perform s3:PutObject on s3://acme/a.json. " +
        "Search (o'neil.ml@example.com, team:ads) and secret-lab owe $1,920.50 for i-0abc in 444455556666, by https://hooks.example.com/T1.",
    ),
  ).toBe(
    "User: <arn of sts> is not authorized to perform s3:PutObject on <url>. " +
      "<name> (<address>, <team>) and <name> owe <amount> for <id> in <account>, by <url>.",
  );
});
