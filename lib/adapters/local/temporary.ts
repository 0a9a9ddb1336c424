import { randomBytes } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { lstat, mkdir, readdir, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../../core/errors.js";
import { sha256 } from "../../core/hash.js";
import { writeFailure } from "./write-failure.js";

const FOLDER_PREFIX = "gpuledger-";
/** Whether a process on another machine still runs cannot be asked, but none runs for this long. */
const ABANDONED_AFTER_MS = 24 * 3600 * 1000;
/** Containers can share a host name and a folder, and still count their processes apart. */
const PID_NAMESPACE = "/proc/self/ns/pid";
const HOST = sha256(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "")).slice(0, 8);

/** A new name that says which process made it. */
export function temporaryName(prefix: string): string {
  return `${prefix}${HOST}-${process.pid}-${randomBytes(8).toString("hex")}`;
}

/** Removes what killed processes left under such names. What cannot be removed, such as another user's, stays. */
export async function removeAbandoned(folder: string, prefix: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const owner = name.startsWith(prefix) && /^([0-9a-f]{8})-(\d+)-[0-9a-f]{16}$/.exec(name.slice(prefix.length));
    if (!owner) continue;
    const path = join(folder, name);
    const info = await lstat(path).catch(() => undefined);
    const isOld = info !== undefined && info.mtimeMs < Date.now() - ABANDONED_AFTER_MS;
    if (isOld || (owner[1] === HOST && !isRunning(Number(owner[2])))) {
      await rm(path, { recursive: true, force: true }).catch(() => undefined);
    }
  }
}

/** A new private folder in the system's temporary one. Its maker removes it or, if that is killed, the next run does. */
export async function temporaryFolder(): Promise<string> {
  await removeAbandoned(tmpdir(), FOLDER_PREFIX);
  const folder = join(tmpdir(), temporaryName(FOLDER_PREFIX));
  await mkdir(folder, { mode: 0o700 }).catch((error) => {
    throw writeFailure(`The temporary folder ${tmpdir()} (TMPDIR)`, error);
  });
  return folder;
}

/** Gives `work` such a folder for as long as it runs. */
export async function inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await temporaryFolder();
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
