import { groupBy } from "../../core/collections.js";
import { MINUTE } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { covers, edgesOf } from "../intervals.js";
import type { Warn } from "../observation.js";
import { VersionHistory } from "../version-history.js";
import type { TimeSeries } from "./client.js";

/** The Kubernetes labels or annotations on a `kube_*_labels` or `kube_*_annotations` series, with mangled keys. */
export function kubernetesLabelsIn(labels: Labels, prefix: "label_" | "annotation_", warn?: Warn): Labels {
  const pairs = Object.entries(labels).filter(([key]) => key.startsWith(prefix));
  // Keys that mangle to the same name are numbered, and nothing says which was which.
  const byKey = groupBy(pairs, ([key]) => key.slice(prefix.length).replace(/_conflict\d+$/, ""));
  return Object.fromEntries(
    [...byKey].flatMap(([key, [[, value], ...rivals]]) => {
      if (rivals.every(([, other]) => other === value)) return [[key, value]];
      warn?.(
        "label-conflict",
        `Two labels of one object both become ${prefix}${key} in kube-state-metrics and disagree, so neither is ` +
          "exported. Remove one from the object, or from --metric-labels-allowlist.",
      );
      return [];
    }),
  );
}

/** All that one object's series of such a metric carry between them. */
export function allLabelsIn(series: readonly TimeSeries[], prefix: "label_" | "annotation_"): Labels {
  return Object.fromEntries(series.flatMap(({ labels }) => Object.entries(kubernetesLabelsIn(labels, prefix))));
}

/**
 * One object's labels over time. A change of labels starts a new series. Series that are there together add up,
 * since a second kube-state-metrics may allow other labels.
 */
export function labelHistory(series: readonly TimeSeries[], read: (labels: Labels) => Labels): VersionHistory<Labels> {
  const seen = series
    .map(({ labels, points }) => ({ labels: read(labels), first: points[0]?.[0] ?? 0, last: points.at(-1)?.[0] ?? 0 }))
    .sort((a, b) => a.first - b.first);
  const [earliest, latest] = [seen[0]?.first ?? 0, Math.max(...seen.map(({ last }) => last))];
  // Two sources first and last see an object some seconds apart, which is no change of its labels.
  const spans = seen.map(({ labels, first, last }) => ({
    labels,
    start: first - earliest <= MINUTE ? earliest : first,
    end: latest - last <= MINUTE ? latest + 1 : last + 1,
  }));
  const history = new VersionHistory<Labels>();
  for (const instant of edgesOf(spans).sort((a, b) => a - b)) {
    const present = spans.filter((span) => covers(span, instant));
    if (present.length > 0)
      history.record(instant, Object.fromEntries(present.flatMap(({ labels }) => Object.entries(labels))));
  }
  return history;
}
