import type { Archive } from "./archive.js";
import type { Collection, KubernetesClient } from "./client.js";
import type { WatchedCluster } from "./cluster.js";
import type { WatchedKind } from "./informer.js";

const DRA_GROUP = "resource.k8s.io";
const DRA_VERSIONS = ["v1", "v1beta2", "v1beta1"];

/** All that the watcher reads. The chart's ClusterRole grants exactly these. */
export function watchedKinds(cluster: WatchedCluster): WatchedKind[] {
  return [
    fixed("/api/v1", "nodes", cluster.nodes),
    fixed("/api/v1", "pods", cluster.pods, { fieldSelector: "spec.nodeName!=" }),
    fixed("/api/v1", "namespaces", cluster.namespaces, { metadataOnly: true }),
    fixed("/api/v1", "resourcequotas", cluster.quotas),
    fixed("/apis/apps/v1", "replicasets", cluster.replicaSets, { metadataOnly: true }),
    fixed("/apis/batch/v1", "jobs", cluster.jobs, { metadataOnly: true }),
    ofDra("resourceclaims", cluster.claims),
    ofDra("resourceslices", cluster.slices),
  ];
}

function fixed(
  group: string,
  name: string,
  archive: Archive<unknown>,
  options?: Omit<Collection, "path">,
): WatchedKind {
  return { name, archive, locate: async () => ({ path: `${group}/${name}`, ...options }) };
}

function ofDra(name: string, archive: Archive<unknown>): WatchedKind {
  const locate = async (client: KubernetesClient): Promise<Collection | undefined> => {
    const served = await client.versionsOf(DRA_GROUP);
    const version = DRA_VERSIONS.find((each) => served.includes(each));
    return version ? { path: `/apis/${DRA_GROUP}/${version}/${name}` } : undefined;
  };
  return { name, archive, locate };
}
