import { App } from "aws-cdk-lib";
import { DEFAULT_CONFIG } from "../lib/config/config.js";
import { InputError } from "../lib/core/errors.js";
import { APP_CONTEXT } from "../lib/stack/app-context.js";
import { addStacks, readConfig } from "../lib/stack/index.js";

try {
  const app = new App({ context: APP_CONTEXT });
  const path = String(app.node.tryGetContext("config") ?? DEFAULT_CONFIG);
  for (const deployment of readConfig(path)) addStacks(app, deployment);
  app.synth();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  process.stderr.write(`gpuledger: ${error.message}\n`);
  process.exit(2);
}
