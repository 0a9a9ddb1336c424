import { mangle } from "../../domain/policy/labels.js";
import { isReservationPod } from "../../domain/usage/holdings.js";
import type { Fleet } from "../fleet.js";
import { SHARING_ANNOTATIONS } from "../fractions.js";
import { markKeys, VOLCANO_QUEUES } from "../jobs.js";
import { chosenKeys, GPU_GROUP, type LabelChoice, NODE_LABELS } from "../labels.js";
import type { Warn } from "../observation.js";
import type { HourQueries } from "./hour-queries.js";
import { NODE_LABELS_METRIC } from "./nodes.js";
import { POD_LABELS } from "./pod-facts.js";
import { NAMESPACE_LABELS } from "./pods.js";

/** The kube-state-metrics flag that lets every label through that the collector reads. */
function allowlistFlag(choice: LabelChoice): string {
  const keys = chosenKeys(choice).includes("*") ? ["*"] : chosenKeys(choice);
  const podKeys = keys.includes("*") ? keys : [...new Set([...keys, GPU_GROUP, ...markKeys(choice)])];
  return `--metric-labels-allowlist=pods=[${podKeys}],jobs=[${markKeys(choice)}],namespaces=[${keys}],nodes=[${NODE_LABELS}]`;
}

function annotationsFlag({ userKeys }: LabelChoice): string {
  return `--metric-annotations-allowlist=pods=[${[...SHARING_ANNOTATIONS, ...VOLCANO_QUEUES, ...userKeys]}]`;
}

/** A flag that is set changes nothing if the series is dropped on its way, as some charts' keep-lists do. */
async function howToShow(metric: string, queries: HourQueries, choice: LabelChoice): Promise<string> {
  const dropped = (await queries.exists(metric))
    ? ""
    : `Prometheus has no ${metric}. If the flag below is set, a keep-list or a relabel rule drops that metric: add it. `;
  return `${dropped}Give kube-state-metrics this flag, which takes effect from then on:\n${allowlistFlag(choice)}`;
}

/** kube-state-metrics reports no label or annotation that it was not asked for, and nothing says that it hid one. */
export async function warnOfHiddenLabels(
  fleet: Fleet,
  queries: HourQueries,
  choice: LabelChoice,
  warn: Warn,
): Promise<void> {
  const hiddenOn = await teamLabelHiddenOn(fleet, queries, choice);
  if (hiddenOn) {
    const mend = await howToShow(POD_LABELS, queries, choice);
    warn(
      "team-label-hidden",
      `kube-state-metrics shows the label "${choice.teamLabel}" on ${hiddenOn}, so pods are not charged by it. ${mend}`,
    );
  } else if ([...fleet.nodes.values()].flat().every(({ labels }) => Object.keys(labels).length === 0)) {
    const mend = await howToShow(NODE_LABELS_METRIC, queries, choice);
    warn(
      "node-labels-hidden",
      `kube-state-metrics shows no node labels, so pools and GPU sharing are unknown. ${mend}`,
    );
  }
  if (fleet.pods.some(isReservationPod) && fleet.pods.every((pod) => pod.devices === undefined)) {
    warn(
      "fractions-hidden",
      "KAI or Run:ai shares cards here, but no pod's share is visible, so those cards count as idle. Collect from the " +
        `Kubernetes API, or give kube-state-metrics this flag:\n${annotationsFlag(choice)}`,
    );
  }
}

async function teamLabelHiddenOn(fleet: Fleet, queries: HourQueries, choice: LabelChoice): Promise<string | undefined> {
  if (fleet.pods.some((pod) => pod.labels[choice.teamLabel])) return undefined;
  const hasTeam = `label_${mangle(choice.teamLabel)}!=""`;
  if (await queries.exists(POD_LABELS, hasTeam)) return undefined;
  if (!(await queries.exists(NAMESPACE_LABELS, hasTeam))) return "no pod or namespace";
  return (await queries.exists(POD_LABELS)) ? undefined : "namespaces, but shows no labels on any pod";
}
