import { App } from "aws-cdk-lib";
import { InputError } from "../lib/core/errors.js";
import { addStacks, readConfig } from "../lib/stack/index.js";

try {
  const app = new App();
  const path = String(app.node.tryGetContext("config") ?? "config/deployment.yaml");
  for (const deployment of readConfig(path)) addStacks(app, deployment);
  app.synth();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  process.stderr.write(`gpuledger: ${error.message}\n`);
  process.exit(2);
}
