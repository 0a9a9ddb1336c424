import { MARKED } from "../../lib/checks/sample.js";
import type { Notifier } from "../../lib/pipeline/mail/notifier.js";
import { type Deployment, readDeployment } from "../../lib/store/deployment.js";
import { bucket, type Host } from "./host.js";

/** The deployment's real way out. In a self-test only marked messages take it, and the sample's own are dropped. */
export async function notifierFor(
  host: Host,
  deployment: Deployment,
  make: (deployment: Deployment) => Notifier,
): Promise<Notifier> {
  if (!host.isSelfTest) return make(deployment);
  const notifier = make(await readDeployment(bucket));
  return {
    async send(topic, message) {
      if (message.channel === "text" && message.attributes?.kind === MARKED) await notifier.send(topic, message);
    },
  };
}
