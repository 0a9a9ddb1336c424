import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { invariant } from "../lib/core/errors.js";

const REPORT_USAGE = `import { writeSync } from "node:fs"; import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

export interface Measured {
  readonly seconds: number;
  readonly cpuSeconds: number;
  /** The largest resident size of the whole process. */
  readonly peakMb: number;
  readonly stdout: string;
}

/** Runs Node with these arguments to its end. */
export async function measure(
  args: readonly string[],
  options: { readonly cwd?: string; readonly env?: NodeJS.ProcessEnv } = {},
): Promise<Measured> {
  const began = performance.now();
  const preload = `--import=data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`;
  const child = spawn(process.execPath, [preload, ...args], {
    ...options,
    stdio: ["ignore", "pipe", "inherit", "pipe"],
  });
  const [, output, , report] = child.stdio;
  invariant(output && report instanceof Readable, "the pipes are missing");
  const [stdout, usage, [code]] = await Promise.all([text(output), text(report), once(child, "exit")]);
  if (code !== 0) throw new Error(`node ${args.join(" ")} exited with ${code}.`);
  const { maxRSS, userCPUTime, systemCPUTime }: NodeJS.ResourceUsage = JSON.parse(usage);
  return {
    seconds: (performance.now() - began) / 1000,
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    peakMb: Math.round((maxRSS * 1024) / 1e6),
    stdout,
  };
}
