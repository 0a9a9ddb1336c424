import { mkdirSync, writeFileSync } from "node:fs";
import { brotliCompressSync } from "node:zlib";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: ["bin/collector.ts"],
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  // The SDK's CommonJS builds cannot be shaken.
  mainFields: ["module", "main"],
  // The chart's loader gives the bundle `require` and no module loader.
  supported: { "dynamic-import": false },
  // A pod has no browser to sign in with. These load only for a profile that asks for one.
  external: ["@aws-sdk/credential-provider-sso", "@aws-sdk/credential-provider-login"],
  write: false,
});

// `kubectl apply` and Argo CD copy a ConfigMap into an annotation of at most 256 KiB, which only a packed bundle fits.
mkdirSync("chart/files", { recursive: true });
writeFileSync("chart/files/collector.cjs.br", brotliCompressSync(outputFiles.map(({ text }) => text).join("")));
