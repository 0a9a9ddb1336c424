import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { buildConstants, fingerprint } from "./fingerprint.js";

/** Written last, so it says that a build of these sources is whole. */
const STAMP = "dist/fingerprint";

const sources = fingerprint();
const isBuilt = existsSync(STAMP) && readFileSync(STAMP, "utf8") === sources && existsSync("chart/files");

if (!isBuilt) {
  const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));
  rmSync("dist", { recursive: true, force: true });
  execFileSync(process.execPath, [join(typescript, "bin/tsc"), "-p", "tsconfig.build.json"], { stdio: "inherit" });
  chmodSync("dist/bin/gpuledger.js", 0o755);
  await build({ entryPoints: ["lib/core/version.ts"], outdir: "dist/lib/core", define: buildConstants() });

  const bundlers = readdirSync("scripts").filter((file) => /^bundle-.*\.ts$/.test(file));
  await Promise.all(bundlers.map((file) => import(`./${file}`)));
  writeFileSync(STAMP, sources);
}
