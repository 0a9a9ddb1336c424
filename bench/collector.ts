// The chart's bundle collects one hour of a synthetic 1,000-node cluster from each source.
// Run `npm run build`, then `npx tsx bench/collector.ts [prometheus|kubernetes]`.
import { copyFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { formatTime, HOUR, MINUTE } from "../lib/core/time.js";
import { startPrometheus } from "../test/integration/collector/prometheus-server.js";
import { freePort } from "../test/integration/programs.js";
import { exporterPage, NODES, objectsOf, openMetrics, START } from "./collector-cluster.js";
import { measure } from "./measure.js";

const LIMIT_MB = 512;
const folder = mkdtempSync(join(tmpdir(), "gpuledger-bench-"));
const CLOCK_FILE = join(folder, "now");

function setClock(instant: number): void {
  writeFileSync(`${CLOCK_FILE}.new`, String(instant));
  renameSync(`${CLOCK_FILE}.new`, CLOCK_FILE);
}

async function collect(source: string, flags: readonly string[]): Promise<void> {
  const preload = `--require=${resolve("test/integration/collector/frozen-clock.cjs")}`;
  const args = [preload, "load.cjs", "collect", "--cluster=bench", `--to=${source}`, "--json", ...flags];
  const { peakMb, cpuSeconds, seconds, stdout } = await measure(args, {
    cwd: folder,
    env: { ...process.env, CLOCK_FILE },
  });
  console.log(`${source}: ${peakMb} MB at most, ${cpuSeconds.toFixed(0)} s of CPU in ${seconds.toFixed(0)} s`);
  if (peakMb > LIMIT_MB || !stdout.includes(`"nodes": ${NODES}`)) process.exitCode = 1;
}

async function fromPrometheus(): Promise<void> {
  const prometheus = await startPrometheus(openMetrics());
  setClock(START + HOUR + 6 * MINUTE);
  await collect("prometheus", [`--prometheus=${prometheus.url}`, `--hour=${formatTime(START)}`]);
  await prometheus.stop();
}

/** One server stands in for the API and for every exporter. The clock moves on a minute after each round of scrapes. */
async function fromKubernetes(): Promise<void> {
  const port = await freePort();
  let scrapes = 0;
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
    if (pathname === "/metrics") {
      response.end(exporterPage());
      if (++scrapes % NODES === 0) setClock(START + Math.min(HOUR, (scrapes / NODES) * MINUTE));
    } else if (pathname === "/apis/resource.k8s.io") {
      response.writeHead(404).end();
    } else if (searchParams.has("watch")) {
      setTimeout(() => response.end(), 500);
    } else {
      const first = Number(searchParams.get("continue"));
      const items = objectsOf(pathname, first, Number(searchParams.get("limit")), port);
      const metadata = { resourceVersion: "1", continue: items.length > 0 ? String(first + items.length) : "" };
      response.end(JSON.stringify({ metadata, items }));
    }
  }).listen(port, "127.0.0.1");
  setClock(START);
  // At this pace, the usual wait between two requests would look like an outage.
  const flags = [`--until=${formatTime(START + HOUR)}`, "--max-gap=1h"];
  await collect("kubernetes", [`--kubernetes=http://127.0.0.1:${port}`, ...flags]);
  server.close();
  server.closeAllConnections();
}

copyFileSync("chart/load.cjs", join(folder, "load.cjs"));
copyFileSync("chart/files/collector.cjs.br", join(folder, "collector.cjs.br"));
if (process.argv[2] !== "kubernetes") await fromPrometheus();
if (process.argv[2] !== "prometheus") await fromKubernetes();
rmSync(folder, { recursive: true });
