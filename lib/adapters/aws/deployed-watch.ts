import { type Watched, type WatchPorts, type WatchRequest, watch } from "../../pipeline/watch/watch.js";
import type { Deployment } from "../../store/deployment.js";
import { deployedPolicy } from "./deployment.js";
import { SnsNotifier } from "./sns-notifier.js";

/** The watch under a deployment's policy, on its topics, expecting its clusters and its bill. */
export function watchDeployment(
  ports: Omit<WatchPorts, "notifier"> & Partial<WatchPorts>,
  deployment: Deployment,
  request: Pick<WatchRequest, "asOf" | "outOfTime">,
): Promise<Watched> {
  const policy = deployedPolicy(deployment);
  return watch(
    { ...ports, notifier: ports.notifier ?? new SnsNotifier(deployment, policy) },
    { ...request, policy, expected: { clusters: deployment.clusters, bill: true } },
  );
}
