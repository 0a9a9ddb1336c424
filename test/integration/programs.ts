import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import { codeOf } from "../../lib/core/errors.js";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gpuledger-tests");
const KEPT_OUTPUT = 20_000;

export const run = promisify(execFile);

/**
 * The folder that `install` filled for this recipe, now or in an earlier run. Programs record their own
 * path, so the folder cannot be built elsewhere and renamed: a marker, written last, says that it is whole.
 */
export async function installedOnce(name: string, recipe: string, install: (folder: string) => Promise<unknown>) {
  const folder = join(CACHE, `${name}-${createHash("sha256").update(recipe).digest("hex").slice(0, 8)}`);
  const marker = join(folder, ".installed");
  if (existsSync(marker)) return folder;
  await mkdir(CACHE, { recursive: true });
  const release = await lock(folder, {
    realpath: false,
    stale: 30_000,
    retries: { retries: 900, factor: 1, minTimeout: 1000 },
  });
  try {
    if (existsSync(marker)) return folder;
    await rm(folder, { recursive: true, force: true });
    await install(folder);
    await writeFile(marker, recipe);
    return folder;
  } finally {
    await release();
  }
}

/** A conda-forge environment, whose programs are in `bin/`. */
export function condaEnvironment(name: string, packages: readonly string[]): Promise<string> {
  return installedOnce(name, packages.join(" "), async (folder) => {
    try {
      await run("micromamba", ["create", "-y", "-q", "-p", folder, "-c", "conda-forge", ...packages]);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      throw new Error("The integration tests install their servers with micromamba, which is not on PATH.");
    }
  });
}

/** A loopback port that nothing listens on. */
export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export interface Server {
  /** The end of what it has printed. */
  output(): string;
  stop(): Promise<void>;
}

export interface ServerOptions {
  /** Asked until it gives true. A throw means not yet. */
  ready(): Promise<boolean>;
  readonly env?: Record<string, string>;
  readonly cwd?: string;
  readonly timeoutSeconds?: number;
}

/** Starts a server and waits until it is ready. If it exits or takes too long, the error quotes its output. */
export async function startServer(command: string, args: readonly string[], options: ServerOptions): Promise<Server> {
  const { ready, env, cwd, timeoutSeconds = 180 } = options;
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-KEPT_OUTPUT);
    });
  }
  await once(child, "spawn");
  const exited = once(child, "exit");
  const running = () => child.exitCode === null && child.signalCode === null;
  // Test servers hold nothing worth a clean shutdown.
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await exited;
  };

  for (const deadline = Date.now() + timeoutSeconds * 1000; running() && Date.now() < deadline; await sleep(250)) {
    if (await ready().catch(() => false)) return { output: () => output, stop };
  }
  const problem = running() ? `was not ready after ${timeoutSeconds} s` : "exited before it was ready";
  await stop();
  throw new Error(`${command} ${problem}:\n${output}`);
}

/** A `ready` check: the URL answers with a 2xx status. */
export function answers(url: string): () => Promise<boolean> {
  return async () => (await fetch(url, { signal: AbortSignal.timeout(5000) })).ok;
}
