import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The folder of the installed package, or of the clone. */
export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("gpuledger/package.json"));
