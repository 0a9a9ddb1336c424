import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const FOLDERS = ["bin", "functions", "lib", "queries", "scripts"];
const FILES = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.build.json"];

/** A hash of all that a build is made from. It is the same in any folder and on any system. */
export function fingerprint(root = "."): string {
  const sources = FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.(tsx?|css|svg|sql)$/.test(path))
      .map((path) => `${folder}/${path.replaceAll("\\", "/")}`),
  );
  const texts = [...FILES, ...sources.sort()].map((path) => [
    path,
    readFileSync(join(root, path), "utf8").replaceAll("\r\n", "\n"),
  ]);
  return shortHash(JSON.stringify(texts));
}

/** A hash of the code that the stages of one day can reach, libraries included and comments left out. */
export function dayFingerprint(root = "."): string {
  const entryPoints = [join(root, "lib/pipeline/reconcile/days.ts")];
  const options = {
    bundle: true,
    minify: true,
    legalComments: "none",
    platform: "node",
    format: "esm",
  } as const;
  const { outputFiles } = buildSync({ ...options, entryPoints, write: false });
  return shortHash(outputFiles.map(({ text }) => text).join(""));
}

function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

let constants: Record<string, string> | undefined;

/** For esbuild's `define`: fills in what `lib/core/version.ts` declares. */
export function buildConstants(): Record<string, string> {
  constants ??= { BUILD_FINGERPRINT: JSON.stringify(fingerprint()), DAY_FINGERPRINT: JSON.stringify(dayFingerprint()) };
  return constants;
}
