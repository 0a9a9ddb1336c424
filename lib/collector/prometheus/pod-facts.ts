// Decides from kube-state-metrics what a pod requested, who owned it, and when it held its node.

import { groupBy } from "../../core/collections.js";
import type { Instant, Interval } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import type { Quantities } from "../../domain/usage/fields.js";
import { sharingAnnotations } from "../fractions.js";
import type { MarkPicker, Origin, OwnerReference } from "../jobs.js";
import type { PodLife } from "../pod-life.js";
import { effectiveRequests, largestOfEach } from "../resources.js";
import type { TimeSeries } from "./client.js";
import { lastValue, resourceIn, SCRAPE_STEP } from "./hour-queries.js";
import { allLabelsIn } from "./label-series.js";
import { originalLabel } from "./promql.js";
import type { Scrapes } from "./scrapes.js";

export const POD_INFO = "kube_pod_info";
export const POD_PHASE = "kube_pod_status_phase";
export const POD_REQUESTS = "kube_pod_container_resource_requests";
export const POD_LABELS = "kube_pod_labels";
const INIT_REQUESTS = "kube_pod_init_container_resource_requests";
const INIT_INFO = "kube_pod_init_container_info";
const OWNER = "kube_pod_owner";
const ANNOTATIONS = "kube_pod_annotations";
const SCHEDULED = "kube_pod_status_scheduled_time";
const STARTED = "kube_pod_start_time";
const COMPLETED = "kube_pod_completion_time";
const CREATED = "kube_pod_created";
const DELETED = "kube_pod_deletion_timestamp";
const REASONS = ["kube_pod_status_reason", "kube_pod_status_disruption_reason"];
export const POD_CLAIMS = "kube_pod_resourceclaim_info";

export const POD_METRICS = [
  POD_PHASE,
  POD_REQUESTS,
  POD_LABELS,
  POD_CLAIMS,
  INIT_REQUESTS,
  INIT_INFO,
  OWNER,
  ANNOTATIONS,
  SCHEDULED,
  STARTED,
  COMPLETED,
  CREATED,
  DELETED,
  ...REASONS,
];

/** The last value of each of one pod's series, copies included. */
export class PodFacts {
  readonly #byMetric: ReadonlyMap<string, TimeSeries[]>;

  constructor(
    private readonly info: Labels,
    series: readonly TimeSeries[],
  ) {
    this.#byMetric = groupBy(series, ({ labels }) => labels.__name__ ?? "");
  }

  metrics(): Iterable<string> {
    return this.#byMetric.keys();
  }

  all(metric: string): readonly TimeSeries[] {
    return this.#byMetric.get(metric) ?? [];
  }

  /** Metrics do not give the order of init containers. Sidecars are taken to start first, as injected ones do. */
  requests(): Quantities {
    const sidecars = this.all(INIT_INFO)
      .filter(({ labels }) => labels.restart_policy === "Always")
      .map(({ labels }) => originalLabel(labels, "container"));
    const inits = [...this.#byContainer(INIT_REQUESTS)]
      .map(([name, requests]) => ({ requests, sidecar: sidecars.includes(name) }))
      .sort((a, b) => Number(b.sidecar) - Number(a.sidecar));
    return effectiveRequests([...this.#byContainer(POD_REQUESTS).values()], inits);
  }

  owner(): OwnerReference | undefined {
    return ownerIn(this.all(OWNER)) ?? ownerNamed(this.info.created_by_kind, this.info.created_by_name);
  }

  origin(marksIn: MarkPicker): Origin {
    const marks = marksIn(
      allLabelsIn(this.all(POD_LABELS), "label_"),
      allLabelsIn(this.all(ANNOTATIONS), "annotation_"),
    );
    return { owner: this.owner(), marks };
  }

  sharing(): Labels {
    return sharingAnnotations(allLabelsIn(this.all(ANNOTATIONS), "annotation_"));
  }

  /** @param live The scrapes that showed it bound and unfinished. */
  life(live: readonly Instant[], scrapes: Scrapes): PodLife | undefined {
    const phase = this.all(POD_PHASE).find(({ labels }) => /^(Succeeded|Failed)$/.test(labels.phase ?? ""))?.labels
      .phase;
    const held = this.#held(live, scrapes, phase !== undefined);
    const reasons = REASONS.flatMap((metric) => this.all(metric)).flatMap(({ labels }) => labels.reason ?? []);
    const deleted = this.all(DELETED).length > 0;
    return held && { held, created: this.#time(CREATED), ownerKind: this.owner()?.kind, phase, deleted, reasons };
  }

  /** From binding until the pod succeeded, failed or was deleted. */
  #held(live: readonly Instant[], scrapes: Scrapes, finished: boolean): Interval | undefined {
    const bound = this.#time(SCHEDULED) ?? this.#time(STARTED);
    // The completion time is that of any one container, so it says nothing of a pod that is still running.
    const completed = finished ? this.#time(COMPLETED) : undefined;
    if (live.length === 0) return bound && completed ? { start: bound, end: completed } : undefined;
    const [first, last] = [Math.min(...live), Math.max(...live)];
    const gone = scrapes.goneAt(last);
    return {
      start: bound !== undefined && bound < first + SCRAPE_STEP ? bound : scrapes.presentFrom(first),
      // The phase follows the last container's exit by seconds. An earlier time is another container's.
      end:
        completed !== undefined && completed >= last - SCRAPE_STEP && completed < gone + SCRAPE_STEP ? completed : gone,
    };
  }

  #time(metric: string): Instant | undefined {
    const times = this.all(metric).map(lastValue);
    return times.length > 0 ? Math.floor(Math.max(...times)) : undefined;
  }

  #byContainer(metric: string): Map<string, Quantities> {
    const containers = groupBy(this.all(metric), ({ labels }) => originalLabel(labels, "container"));
    return new Map(Array.from(containers, ([name, series]) => [name, largestOfEach(series.map(resourceIn))]));
  }
}

/** An object has one series for each owner, and the controller is the one that made it. */
export function ownerIn(series: readonly TimeSeries[]): OwnerReference | undefined {
  const owner = series.find(({ labels }) => labels.owner_is_controller === "true") ?? series[0];
  return ownerNamed(owner?.labels.owner_kind, owner?.labels.owner_name);
}

/** Before 2.8, kube-state-metrics wrote `<none>` for no owner. */
function ownerNamed(kind: string | undefined, name: string | undefined): OwnerReference | undefined {
  return kind && name && kind !== "<none>" ? { kind, name } : undefined;
}
