import { S3Store, s3Client } from "../../lib/adapters/aws/s3-store.js";
import type { DayPorts } from "../../lib/pipeline/ports.js";
import { EXPORTS_PREFIX } from "../../lib/store/layout.js";
import { setting } from "./handler.js";

const client = s3Client();

/** The deployment's bucket. */
export const store = new S3Store(setting("GPULEDGER_STORE"), client);

export const stores: DayPorts = { store, exports: new S3Store(store.locate(EXPORTS_PREFIX), client) };
