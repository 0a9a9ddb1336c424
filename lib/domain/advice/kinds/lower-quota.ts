// Advises on a quota that is far above the most that its namespace has held.

import { counted, roughNumber } from "../../../core/words.js";
import { type Advice, adviceOf } from "../advice.js";
import type { Lookback } from "../lookback.js";
import type { QuotaUse } from "../outlook/quotas.js";
import { yaml } from "../snippets.js";

/** A quota is left alone unless it could lose this share of itself, and this many GPUs. */
const WORTH_LOWERING = { share: 0.25, gpus: 2 };

export function lowerQuota(quota: QuotaUse, { period, workloads }: Lookback): Advice | undefined {
  const { cluster, namespace, team, quotaGpus, peakGpus, meanGpus, observedHours } = quota;
  const proposed = Math.max(1, Math.ceil(peakGpus * (1 + period.policy.advice.headroom) - 1e-6));
  const worthwhile = quotaGpus - proposed >= Math.max(WORTH_LOWERING.gpus, WORTH_LOWERING.share * quotaGpus);
  if (!worthwhile || !period.isLongEnough(observedHours) || period.ignores("lower-quota", quota)) return undefined;
  // The snippet is for NVIDIA's resource, which says nothing of what such a namespace may hold.
  if (workloads.some((each) => each.cluster === cluster && each.namespace === namespace && each.use.neuronSeconds > 0))
    return undefined;
  return adviceOf({
    kind: "lower-quota",
    message: `Lower the GPU quota of ${namespace} in ${cluster} from ${roughNumber(quotaGpus)} to ${roughNumber(proposed)}.`,
    team,
    cluster,
    evidence: [
      `Over ${counted(observedHours, "observed hour")} it held ${counted(peakGpus, "GPU")} at most, and ${roughNumber(meanGpus)} on average.`,
      "A quota costs nothing by itself, so no saving is counted. It sets how much a runaway job can spend.",
    ],
    snippet: yaml(`Apply in ${cluster}. Of several quotas, the lowest holds`, {
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "gpu-quota", namespace },
      spec: { hard: { "requests.nvidia.com/gpu": String(proposed) } },
    }),
  });
}
