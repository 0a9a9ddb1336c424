import type { Archive } from "./archive.js";
import type { Collection, KubernetesClient } from "./client.js";
import type { WatchedCluster } from "./cluster.js";
import type { WatchedKind } from "./informer.js";

const DRA_GROUP = "resource.k8s.io";
const DRA_VERSIONS = ["v1", "v1beta2", "v1beta1"];

/** All that the watcher reads. The chart's ClusterRole grants exactly these. */
export function watchedKinds(cluster: WatchedCluster): WatchedKind[] {
  return [
    fixed("nodes", cluster.nodes, { path: "/api/v1/nodes" }),
    fixed("pods", cluster.pods, { path: "/api/v1/pods", fieldSelector: "spec.nodeName!=" }),
    fixed("namespaces", cluster.namespaces, { path: "/api/v1/namespaces", metadataOnly: true }),
    fixed("resourcequotas", cluster.quotas, { path: "/api/v1/resourcequotas" }),
    fixed("replicasets", cluster.owners.ReplicaSet, { path: "/apis/apps/v1/replicasets", metadataOnly: true }),
    fixed("jobs", cluster.owners.Job, { path: "/apis/batch/v1/jobs", metadataOnly: true }),
    optional("rayclusters", cluster.owners.RayCluster, "ray.io/v1"),
    optional("workflows", cluster.owners.Workflow, "argoproj.io/v1alpha1"),
    ofDra("resourceclaims", cluster.claims),
    ofDra("resourceslices", cluster.slices),
  ];
}

function fixed(name: string, archive: Archive<unknown>, collection: Collection): WatchedKind {
  return { name, archive, locate: async () => collection };
}

function optional(name: string, archive: Archive<unknown>, api: string): WatchedKind {
  return { ...fixed(name, archive, { path: `/apis/${api}/${name}`, metadataOnly: true }), isOptional: true };
}

function ofDra(name: string, archive: Archive<unknown>): WatchedKind {
  const locate = async (client: KubernetesClient): Promise<Collection | undefined> => {
    const served = await client.versionsOf(DRA_GROUP);
    const version = DRA_VERSIONS.find((each) => served.includes(each));
    return version ? { path: `/apis/${DRA_GROUP}/${version}/${name}` } : undefined;
  };
  return { name, archive, locate };
}
