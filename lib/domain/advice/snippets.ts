import { join as shellCommand } from "shlex";
import { stringify } from "yaml";
import { own } from "../../core/collections.js";
import type { Snippet } from "./advice.js";
import type { NodeGroup } from "./node-group.js";
import type { Period } from "./period.js";

/** Names come from clusters, so any that a shell would read as more than a word is quoted. */
export function command(...words: string[]): string {
  return shellCommand(words);
}

export function shell(title: string, lines: readonly string[]): Snippet {
  return { title, language: "sh", text: `${lines.join("\n")}\n` };
}

/** Kubernetes reads YAML 1.1, in which a namespace called `no` or `on` needs its quotes. */
export function yamlText(document: object): string {
  return stringify(document, { version: "1.1", lineWidth: 0 });
}

export function yaml(title: string, ...documents: readonly object[]): Snippet {
  return { title, language: "yaml", text: documents.map(yamlText).join("---\n") };
}

export function regionFlag({ region }: Pick<NodeGroup, "region">): string[] {
  return region ? [`--region=${region}`] : [];
}

export function nodeGroupFlags(group: NodeGroup, { policy }: Period): string[] {
  const cluster = own(policy.clusters, group.cluster)?.eksName ?? group.cluster;
  return [...regionFlag(group), `--cluster-name=${cluster}`, `--nodegroup-name=${group.pool}`];
}

/** A size can be set only for a managed node group, and only if all its nodes are of the type that it was worked out for. */
export function canBeSized(group: NodeGroup): boolean {
  return group.scaler === "node-group" && !group.mixed && !group.isHyperPod;
}

/** Sets a managed node group's sizes, or has Karpenter repack its pool. Null where neither can be done. */
export function resizeOrRepack(title: string, group: NodeGroup, period: Period, sizes: string): Snippet | null {
  const { scaler, pool, cluster } = group;
  const flags = [...nodeGroupFlags(group, period), `--scaling-config=${sizes}`];
  if (canBeSized(group)) return shell(title, [command("aws", "eks", "update-nodegroup-config", ...flags)]);
  if (scaler !== "karpenter" || group.isHyperPod) return null;
  const disruption = { consolidationPolicy: "WhenEmptyOrUnderutilized", consolidateAfter: "30m" };
  const patch = JSON.stringify({ spec: { disruption } });
  return shell(
    `In ${cluster}, let Karpenter repack the pool. Annotate jobs that must not move karpenter.sh/do-not-disrupt first`,
    [command("kubectl", "patch", `nodepools.karpenter.sh/${pool}`, "--type=merge", "--patch", patch)],
  );
}
