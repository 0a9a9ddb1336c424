import { type Watched, type WatchPorts, type WatchRequest, watch } from "../../pipeline/watch/watch.js";
import type { Deployment } from "../../store/deployment.js";
import { deployedPolicy } from "./deployment.js";
import { SnsNotifier } from "./sns-notifier.js";

/** The watch under a deployment's policy, on its topics, expecting its clusters and its bill. */
export function watchDeployment(
  ports: Omit<WatchPorts, "notifier">,
  deployment: Deployment,
  request: Pick<WatchRequest, "asOf" | "outOfTime">,
): Promise<Watched> {
  const { topics, chatTopics, clusters } = deployment;
  return watch(
    { ...ports, notifier: new SnsNotifier(topics, chatTopics) },
    { ...request, policy: deployedPolicy(deployment), expected: { clusters, bill: true } },
  );
}
