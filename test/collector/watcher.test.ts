import { afterEach, expect, it, vi } from "vitest";
import { FolderStore } from "../../lib/adapters/local/folder-store.js";
import { DEFAULT_METRICS } from "../../lib/collector/dcgm/readings.js";
import { ClusterExports } from "../../lib/collector/hour-files.js";
import { Endpoint } from "../../lib/collector/http.js";
import { Watcher } from "../../lib/collector/kubernetes/watcher.js";
import { Progress } from "../../lib/collector/progress.js";
import { at, exported, scratch, span } from "./exports.js";
import { container, node, pod } from "./objects.js";
import { serve } from "./servers.js";

const closers = [];
afterEach(async () => {
  for (const close of closers.splice(0)) await close();
});

/** A watcher on a clock that the test moves, and a stand-in API that lists one object a page. */
async function watch(began: string, objects = { nodes: [node("a")], pods: [pod("p", { gpus: 1 })] }) {
  const api = { objects, events: [], status: 200, versions: undefined };
  const server = await serve(({ path, query }, response) => {
    const kind = path.split("/").at(-1);
    const answer = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    if (kind === "resource.k8s.io") return answer(api.versions ? 200 : 404, { versions: api.versions });
    if (api.status !== 200) return answer(api.status, { code: api.status, message: "no" });
    if (query.has("watch")) {
      return response.end(
        (kind === "pods" ? api.events.splice(0) : []).map((event) => `${JSON.stringify(event)}\n`).join(""),
      );
    }
    const [all, index] = [api.objects[kind] ?? [], Number(query.get("continue"))];
    const next = index + 1 < all.length ? String(index + 1) : undefined;
    return answer(200, { metadata: { resourceVersion: "1", continue: next }, items: all.slice(index, index + 1) });
  });
  let now = at(began);
  const folder = scratch();
  const store = new FolderStore(folder);
  const log = [];
  const report = new Progress("prod", folder, (line) => log.push(line));
  const pace = { now: () => now, watchSeconds: 0.01, pauseSeconds: 0.002, scrapeSeconds: 60 };
  const settings = {
    teamLabel: "team",
    userKeys: [],
    labels: [],
    maxGap: 1200,
    dcgm: { metrics: DEFAULT_METRICS },
    dcgmPods: "ops/*",
    neuronPods: "*/*neuron-monitor*",
    pace,
  };
  const watcher = new Watcher(new Endpoint(new URL(server.url)), settings, new ClusterExports(store, "prod"), report);
  const running = watcher.run();
  closers.push(async () => {
    watcher.stopAfter(0);
    await running;
    server.close();
  });
  const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 5 });
  await until(() => log.length > 0);
  /** Waits until each kind has been asked for again, and so has been heard from since now. */
  const heard = async () => {
    const seen = server.requests.length;
    const asked = (kind) => server.requests.slice(seen).filter(({ path }) => path.endsWith(kind)).length;
    await until(() =>
      ["nodes", "pods", "namespaces", "resourcequotas", "replicasets", "jobs"].every((kind) => asked(kind) >= 3),
    );
    await until(() => asked("resource.k8s.io") >= 8 || api.versions);
  };
  const setClock = (clock: string) => {
    now = at(clock);
  };
  const pass = async (...clocks: string[]) => {
    for (const clock of clocks) {
      setClock(clock);
      await heard();
    }
  };
  const outcomes = async (count) => {
    await until(() => report.toJSON().hours.length >= count);
    return report.toJSON().hours.map(({ hour, status }) => `${hour.slice(11, 13)} ${status}`);
  };
  return { api, server, watcher, running, store, folder, log, until, heard, setClock, pass, outcomes };
}

const HOUR_10 = ["10:00", "10:15", "10:30", "10:45", "11:00"];
const versioned = (object) => ({ ...object, metadata: { ...object.metadata, resourceVersion: "7" } });

it("writes the first hour that it saw whole, and not the one in which it began", async () => {
  const { pass, outcomes, folder } = await watch("09:59");
  await pass(...HOUR_10);
  expect(await outcomes(2)).toEqual(["09 unobserved", "10 written"]);
  expect(exported(folder, "prod", "09:00").nodes).toBeUndefined();
  expect(exported(folder, "prod", "10:00").pods.map(span)).toEqual(["10:00-11:00"]);
});

it("resumes a watch from the last version that it heard of", async () => {
  const { api, server, pass, heard, outcomes, folder } = await watch("10:00");
  await pass("10:15");
  api.events.push({ type: "DELETED", object: versioned(pod("p", { gpus: 1 })) });
  await heard();
  await pass("10:30", "10:45", "11:00");
  await outcomes(1);
  expect(exported(folder, "prod", "10:00").pods.map(span)).toEqual(["10:00-10:15"]);
  expect(server.requests.findLast(({ path }) => path.endsWith("pods")).query.get("resourceVersion")).toBe("7");
});

it("lists again, page by page, when its version has expired, and so learns what it missed", async () => {
  const { api, pass, heard, outcomes, folder } = await watch("10:00");
  await pass("10:15");
  api.objects.pods = [pod("q", { bound: "10:14" }), pod("r", { bound: "10:15" })];
  api.events.push({ type: "ERROR", object: { code: 410, message: "too old resource version" } });
  await heard();
  await pass("10:30", "10:45", "11:00");
  await outcomes(1);
  const { pods } = exported(folder, "prod", "10:00");
  expect(pods.map((each) => `${each.pod} ${span(each)}`)).toEqual(["p 10:00-10:15", "q 10:14-11:00", "r 10:15-11:00"]);
});

it("leaves out an hour in which the API was away for too long, and writes the next", async () => {
  const { api, pass, outcomes, log } = await watch("10:00");
  api.status = 503;
  await pass("10:00", "10:15", "10:30");
  api.status = 200;
  await pass("10:30", "10:45", "11:00", "11:15", "11:30", "11:45", "12:00");
  expect(await outcomes(2)).toEqual(["10 unobserved", "11 written"]);
  expect(log.join("\n")).toContain("told nothing of nodes from 2026-10-05T10:00:00Z to 2026-10-05T10:30:00Z");
});

it("keeps an hour that the store refuses, and writes it later", async () => {
  const { store, pass, outcomes, until, folder } = await watch("10:00");
  vi.spyOn(store, "put").mockRejectedValueOnce(new Error("Slow Down"));
  await pass(...HOUR_10);
  expect(await outcomes(1)).toEqual(["10 failed"]);
  await pass("11:01");
  await until(async () => (await outcomes(1))[0] === "10 written");
  expect(exported(folder, "prod", "10:00").nodes).toHaveLength(1);
});

it("sees the hour out when told to stop after it", async () => {
  const { watcher, running, pass, outcomes, setClock } = await watch("10:00");
  watcher.stopAfter(at("11:00"));
  await pass("10:15", "10:30", "10:45");
  const settled = vi.fn();
  running.then(settled);
  await pass("10:59");
  expect(settled).not.toHaveBeenCalled();
  setClock("11:00");
  await running;
  expect(await outcomes(1)).toEqual(["10 written"]);
});

it("takes up the newest version of DRA when a cluster starts to serve it", async () => {
  const { api, server, until } = await watch("10:00");
  api.versions = [{ version: "v1beta1" }, { version: "v1beta2" }];
  const claims = () => server.requests.find(({ path }) => path.endsWith("resourceclaims"));
  expect((await until(claims)).path).toBe("/apis/resource.k8s.io/v1beta2/resourceclaims");
});

it("scrapes the DaemonSet pods that match, and says which it cannot read", async () => {
  const exporter = await serve((_, response) => response.writeHead(500).end());
  closers.push(exporter.close);
  const serving = (name, namespace, kind) => {
    const containers = [container("main", {}, { ports: [{ containerPort: exporter.port }] })];
    return pod(name, { namespace, owner: [kind, "x"], spec: { containers }, status: { podIP: "127.0.0.1" } });
  };
  const pods = [
    serving("elsewhere", "ml", "DaemonSet"),
    serving("job", "ops", "Job"),
    serving("real", "ops", "DaemonSet"),
  ];
  const { log, until } = await watch("10:00", { nodes: [node("a")], pods });
  expect(await until(() => log.find((line) => line.includes("cannot be read")))).toMatch(/ops\/real .* answered 500/);
  expect(exporter.requests.map(({ path }) => path)).toEqual(["/metrics"]);
});
