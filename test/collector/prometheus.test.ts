import { createHash, createHmac } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, describe, expect, it, vi } from "vitest";
import { prometheusSource } from "../../lib/collector/endpoints.js";
import { Endpoint } from "../../lib/collector/http.js";
import { unmangleNodeLabels } from "../../lib/collector/labels.js";
import { PrometheusClient } from "../../lib/collector/prometheus/client.js";
import { kubernetesLabelsIn, labelHistory } from "../../lib/collector/prometheus/label-series.js";
import { batches, oneOf, parseSelector } from "../../lib/collector/prometheus/promql.js";
import { workspaceRegion } from "../../lib/collector/prometheus/sigv4.js";
import { unmangleResource } from "../../lib/collector/resources.js";
import { scratch } from "./exports.js";
import { serve } from "./servers.js";

const GOOD = { status: "success", data: { result: [{ metric: { a: "b" }, value: [1700000000.184, "2"] }] } };

let server;
afterEach(() => server?.close());

/** A server that gives these answers in turn, and the last from then on. */
async function answering(...answers: [number, unknown][]) {
  server = await serve((_, response) => {
    const [status, body] = answers.length > 1 ? answers.shift() : answers[0];
    response
      .writeHead(status, { "content-encoding": "gzip" })
      .end(gzipSync(typeof body === "string" ? body : JSON.stringify(body)));
  });
  return new PrometheusClient(new Endpoint(new URL(server.url.replace("//", "//user:hunter2@"))), undefined, [0, 0]);
}

describe("an answer", () => {
  it("is asked for whole and raw, and may carry notes that are not warnings", async () => {
    const client = await answering([200, { ...GOOD, infos: ["a note"], warnings: [] }]);
    expect(await client.instant("up", 1)).toEqual([{ labels: { a: "b" }, points: [[1700000000, 2]] }]);
    expect(`${server.requests[0].body}`).toBe("query=up&time=1&partial_response=false&max_source_resolution=0s");
  });

  it.each([
    ["a warning", 200, { ...GOOD, warnings: ["store 2 is down"] }, "may have left data out: store 2 is down"],
    ["a partial flag", 200, { ...GOOD, isPartial: true }, "may have left data out"],
    ["an error", 422, { status: "error", error: "too many samples" }, "answered 422: too many samples"],
    ["no data", 200, { status: "success" }, "answered 200"],
    ["its end cut off", 200, JSON.stringify(GOOD).slice(0, -9), "not its query API"],
    ["a login page", 200, "<html>Sign in</html>", "not its query API"],
    ["a redirect", 302, "", "answered 302"],
    ["a refusal", 401, "no org id", "no org id\nCheck the credentials"],
  ])("with %s fails, and the message has no password", async (_, status, body, message) => {
    const error = await (await answering([status, body])).instant("up", 1).catch((failure) => failure);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("hunter2");
    expect(server.requests).toHaveLength(1);
  });

  it("is asked for again after throttling or an outage, twice at most", async () => {
    expect(await (await answering([429, ""], [503, ""], [200, GOOD])).instant("up", 1)).toHaveLength(1);
    server.close();
    await expect((await answering([503, "upstream is down"])).instant("up", 1)).rejects.toThrow(
      "503: upstream is down",
    );
    expect(server.requests).toHaveLength(3);
  });
});

describe("a request", () => {
  const ask = async (path, options) => {
    await answering([200, GOOD]);
    const { prometheus } = await prometheusSource(server.url + path, options);
    await prometheus.instant("up", 1);
    return { prometheus, request: server.requests[0] };
  };
  const holding = (token) => {
    const path = join(scratch(), "token");
    writeFileSync(path, token);
    return path;
  };

  it.each(["/prometheus", "/prometheus/", "/prometheus/api/v1/query", "/prometheus/api/v1/remote_write"])(
    "goes to the query API under %s",
    async (path) => {
      expect((await ask(path, {})).request.path).toBe("/prometheus/api/v1/query");
    },
  );

  it("carries the tenant, other headers, and the token as it is now", async () => {
    const tokenFile = holding("\ufefffirst\r\n");
    const { prometheus, request } = await ask("", { tokenFile, tenant: "ml", header: [["x-extra", "1"]] });
    expect(request.headers).toMatchObject({
      authorization: "Bearer first",
      "x-scope-orgid": "ml",
      "thanos-tenant": "ml",
      "x-extra": "1",
    });
    writeFileSync(tokenFile, "second");
    await prometheus.instant("up", 1);
    expect(server.requests[1].headers.authorization).toBe("Bearer second");
  });

  it("carries a token that PowerShell saved as UTF-16", async () => {
    const { request } = await ask("", { tokenFile: holding(Buffer.from("\ufefffirst\r\n", "utf16le")) });
    expect(request.headers.authorization).toBe("Bearer first");
  });

  it("uses basic authentication when there is a user name", async () => {
    const { request } = await ask("", { tokenFile: holding("open sesame"), username: "Aladdin" });
    expect(request.headers.authorization).toBe("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
  });

  it("is signed for aps as Signature Version 4 lays down", async () => {
    const { headers, path, body } = (await ask("/workspaces/ws-1", { sigv4: "eu-west-1" })).request;
    const [, scope, signed, signature] = /Credential=test\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
      headers.authorization,
    );
    const hash = (text) => createHash("sha256").update(text).digest("hex");
    const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
    const canonical = [
      "POST",
      path,
      "",
      ...signed.split(";").map((name) => `${name}:${headers[name]}`),
      "",
      signed,
      hash(body),
    ];
    const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical.join("\n"))].join("\n");
    expect(scope).toMatch(/^\d{8}\/eu-west-1\/aps\/aws4_request$/);
    expect(signed).toContain("host");
    expect(signature).toBe(hmac(scope.split("/").reduce(hmac, "AWS4test"), toSign).toString("hex"));
  });

  it.each([
    ["aps-workspaces.eu-west-1.amazonaws.com", "eu-west-1"],
    ["vpce-1-x.aps-workspaces.us-east-2.vpce.amazonaws.com", "us-east-2"],
    ["aps-workspaces.eu-west-1.amazonaws.com.example.com", undefined],
  ])("to %s is signed for %s without being told", (host, region) => {
    expect(workspaceRegion(new URL(`https://${host}/workspaces/ws-1`))).toBe(region);
  });
});

describe("a selector", () => {
  it.each([
    ['{cluster="prod", region=~"eu-.*"}', ['cluster="prod"', 'region=~"eu-.*"']],
    ["cluster=prod,env!='dev'", ['cluster="prod"', 'env!="dev"']],
    ['name="a,b}\\""', ['name="a,b}\\""']],
    ["", []],
  ])("%s is read", (text, matchers) => {
    expect(parseSelector(text)).toEqual(matchers);
  });

  it.each(["prod", 'cluster="prod"} or up{a="b"', 'cluster=="prod"', 'cluster="prod'])("%s is refused", (text) => {
    expect(() => parseSelector(text)).toThrow("--selector");
  });

  it("of names matches them as text", () => {
    expect(oneOf("node", ["a.b", 'c"|d'])).toBe('node=~"a\\\\.b|c\\"\\\\|d"');
  });

  it("of many names is cut by their number and their length, and loses none", () => {
    expect(batches(["a", "b", "a", "c"], 2)).toEqual([["a", "b"], ["c"]]);
    const long = ["x", "y", "z"].map((letter) => letter.repeat(2500));
    expect(batches(long, 100)).toEqual([long.slice(0, 2), long.slice(2)]);
  });
});

describe("what kube-state-metrics mangled", () => {
  it.each([
    ["nvidia_com_gpu_shared", "nvidia.com/gpu.shared"],
    ["nvidia_com_mig_1g_10gb_me", "nvidia.com/mig-1g.10gb.me"],
    ["nvidia_com_gpumem_percentage", "nvidia.com/gpumem-percentage"],
    ["hugepages_2Mi", undefined],
  ])("as the resource %s is %s", (mangled, real) => {
    expect(unmangleResource(mangled)).toBe(real);
  });

  it("in a node's labels gets its real key", () => {
    expect(
      unmangleNodeLabels({ eks_amazonaws_com_capacity_type: "SPOT", nvidia_com_mig_1g_5gb_replicas: "2" }),
    ).toEqual({
      "eks.amazonaws.com/capacityType": "SPOT",
      "nvidia.com/mig-1g.5gb.replicas": "2",
    });
  });

  it("into one name twice is kept only if both agree", () => {
    const warn = vi.fn();
    const labels = {
      label_a_conflict1: "x",
      label_a_conflict2: "x",
      label_team_conflict1: "y",
      label_team_conflict2: "z",
      pod: "p",
    };
    expect(kubernetesLabelsIn(labels, "label_", warn)).toEqual({ a: "x" });
    expect(warn).toHaveBeenCalledWith("label-conflict", expect.stringContaining("label_team"));
  });
});

it("adds up the labels that two sources allow, though they see a pod some seconds apart", () => {
  const seen = (labels, first, last) => ({
    labels,
    points: [
      [first, 1],
      [last, 1],
    ],
  });
  const history = labelHistory([seen({ app: "a" }, 0, 900), seen({ team: "t" }, 15, 885)], (labels) => labels);
  expect([history.at(0), history.changes()]).toEqual([{ app: "a", team: "t" }, []]);
});
