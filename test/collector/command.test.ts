import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { VERSION } from "../../lib/core/version.js";
import { command } from "../support/command.js";
import { gpuledger } from "./cli.js";
import { exported, iso, scratch } from "./exports.js";
import { serve, serveBucket } from "./servers.js";

const TEN = ["--cluster=prod", `--hour=${iso("10:00")}`, `--as-of=${iso("12:00")}`];

let prometheus;
beforeAll(async () => {
  // A cluster that is scraped without a break, and has one node with no GPU.
  prometheus = await serve(({ body }, response) => {
    const form = new URLSearchParams(`${body}`);
    const values = Array.from({ length: 280 }, (_, step) => [Number(form.get("start")) + step * 15, "1"]);
    const result = form.get("query").startsWith("count(") ? [{ metric: {}, values }] : [];
    response.end(JSON.stringify({ status: "success", data: { result } }));
  });
});
afterAll(() => prometheus.close());

describe("gpuledger collect", () => {
  it("prints one JSON document, and its progress elsewhere", async () => {
    const to = scratch();
    const { code, stdout, stderr } = await gpuledger([
      "collect",
      ...TEN,
      "--prometheus",
      prometheus.url,
      "--to",
      to,
      "--json",
    ]);
    expect([code, stderr]).toEqual([0, "2026-10-05 10:00 UTC  0 GPU nodes, 0 pods, 0 readings, 0 quotas\n"]);
    expect(JSON.parse(stdout)).toEqual({
      format: 1,
      cluster: "prod",
      location: join(to, "cluster=prod/"),
      hours: [{ hour: "2026-10-05T10:00:00Z", status: "written", records: { nodes: 0, pods: 0, dcgm: 0, quotas: 0 } }],
      warnings: [],
    });
  });

  it.each([
    [[], "Pass --prometheus URL or --kubernetes"],
    [["--prometheus=localhost:9090"], "not an http or https URL"],
    [["--prometheus=URL", "--kubernetes=URL"], "cannot be used with"],
    [["--prometheus=URL", "--cluster=../other"], "letters, digits"],
    [["--prometheus=URL", "--to=gs://bucket"], "neither a folder nor an s3:// URL"],
    [["--prometheus=URL", "--hour=yesterday"], "Write a UTC time"],
    [["--prometheus=URL", "--catch-up=7"], "Write a duration from 1h to 400d"],
    [["--prometheus=URL", '--labels=team,a"b'], "Write a label key"],
    [["--prometheus=URL", "--header=X: a\r\nY: b"], "one line"],
    [["--prometheus=URL", "--dcgm-metric=heat=X"], "for one of gpu_util"],
    [["--prometheus=URL", "--token-file=no-such-file"], "no such file"],
    [["--prometheus=URL", "--token-file=package.json"], "not a token"],
    [["--prometheus=URL", "--units=tokens_total"], "METRIC=COUNTER by"],
    [["--prometheus=URL", "--units=a=b{c} by (d)"], "--units: {c} is not a list"],
    [["--prometheus=URL", "--ca-file=package.json"], "not a certificate"],
    [["--prometheus=URL", "--username=me"], "no password"],
    [["--kubernetes"], "kubectl proxy"],
  ])("refuses %j with exit 2, and writes nothing", async (flags, message) => {
    const to = join(scratch(), "exports");
    const args = flags.map((flag) => flag.replace("=URL", `=${prometheus.url}`));
    vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
    const result = await command("collect", "--cluster=prod", `--to=${to}`, ...args);
    expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
    expect(existsSync(to)).toBe(false);
  });

  it("is described in the manual, flag by flag", async () => {
    const flags = (await gpuledger(["collect", "--help"])).stdout.match(/(?<=^ {2})--[\w-]+/gm);
    const manual = readFileSync("docs/collector.md", "utf8");
    expect(flags.length).toBeGreaterThan(20);
    expect(flags.filter((flag) => !manual.includes(`\`${flag}`))).toEqual([]);
  });
});

describe("the chart's bundle", () => {
  const NO_KEYS = { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" };
  const KEYS = { AccessKeyId: "ROLEKEY", SecretAccessKey: "test", Expiration: "2100-01-01T00:00:00Z" };
  const folder = scratch();
  const token = join(folder, "token");
  let bucket;
  let roles;

  beforeAll(async () => {
    copyFileSync("chart/load.cjs", join(folder, "load.cjs"));
    copyFileSync("chart/files/collector.cjs.br", join(folder, "collector.cjs.br"));
    writeFileSync(token, "projected");
    bucket = await serveBucket("prod");
    roles = await serve(({ method }, response) => {
      const xml = Object.entries({ ...KEYS, SessionToken: "t" }).map(([key, value]) => `<${key}>${value}</${key}>`);
      const result = `<AssumeRoleWithWebIdentityResult><Credentials>${xml.join("")}</Credentials></AssumeRoleWithWebIdentityResult>`;
      const sts = `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`;
      response.end(method === "POST" ? sts : JSON.stringify({ ...KEYS, Token: "t" }));
    });
  });
  afterAll(() => {
    bucket.close();
    roles.close();
  });

  const run = (flags, env) =>
    gpuledger(
      ["collect", ...TEN, `--prometheus=${prometheus.url}`, "--to=s3://ledger/exports", ...flags],
      { AWS_ENDPOINT_URL: bucket.url, ...env },
      join(folder, "load.cjs"),
    );

  it.each([
    [
      "EKS Pod Identity",
      () => ({ AWS_CONTAINER_CREDENTIALS_FULL_URI: roles.url, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: token }),
    ],
    [
      "IRSA",
      () => ({
        AWS_ENDPOINT_URL_STS: roles.url,
        AWS_WEB_IDENTITY_TOKEN_FILE: token,
        AWS_ROLE_ARN: "arn:aws:iam::111122223333:role/r",
      }),
    ],
  ])("signs its queries and its writes with a role from %s, far from any node_modules", async (_, env) => {
    const { code, stderr } = await run(["--sigv4=us-east-1"], { ...NO_KEYS, ...env() });
    expect(code, stderr).toBe(0);
    expect(exported(bucket.exports, "prod", "10:00").nodes).toEqual([]);
    for (const server of [bucket, prometheus])
      expect(server.requests.at(-1).headers.authorization).toContain("Credential=ROLEKEY/");
  });

  it("says that the role is another cluster's when the bucket refuses it", async () => {
    const { code, stderr } = await run(["--cluster=staging"], {});
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /s3:\/\/ledger\/exports\/cluster=staging\/: Access Denied\n.*role made for a cluster of this name/,
    );
  });

  it("is of the package's version", () => {
    expect(parse(readFileSync("chart/Chart.yaml", "utf8"))).toMatchObject({ version: VERSION, appVersion: VERSION });
  });
});
