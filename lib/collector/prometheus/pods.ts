import { groupBy, keyOf } from "../../core/collections.js";
import { MINUTE } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import type { History } from "../history.js";
import { clip, cut } from "../intervals.js";
import { gpuGroupsOf, type LabelChoice, pickChosenLabels, unmangleChosenLabels } from "../labels.js";
import { type PodState, Unobserved, type Warn } from "../observation.js";
import { workloadOf } from "../workload.js";
import type { Series } from "./client.js";
import type { HourQueries } from "./hour-queries.js";
import { carried, labelHistory } from "./label-series.js";
import type { GpuNodes } from "./nodes.js";
import { POD_CLAIMS, POD_INFO, POD_PHASE, POD_REQUESTS } from "./pod-facts.js";
import { listPods, type Owners, type PodSeries, readOwners, readPodSeries } from "./pod-series.js";
import { stated } from "./promql.js";
import { Scrapes } from "./scrapes.js";

export const NAMESPACE_LABELS = "kube_namespace_labels";

/** Reads the pods of an hour's GPU nodes. */
export class PodReader {
  readonly #metricsSeen = new Set<string>();
  #namespaces: ReadonlyMap<string, History<Labels>> = new Map();

  constructor(
    private readonly queries: HourQueries,
    private readonly choice: LabelChoice,
    private readonly warn: Warn,
  ) {}

  /** @throws Unobserved if a metric is missing without which held GPUs would look idle. */
  async read(nodes: GpuNodes, nodeScrapes: Scrapes): Promise<PodState[]> {
    const batches = await listPods(this.queries, nodes);
    const scrapes = await this.#scrapes(batches.flat(), nodeScrapes);
    this.#namespaces = await this.#namespaceLabels();
    const states: PodState[] = [];
    for (const batch of batches) {
      const pods = await readPodSeries(this.queries, batch, nodes.nodeLabel);
      const owners = await readOwners(this.queries, pods);
      for (const { facts } of pods) for (const metric of facts.metrics()) this.#metricsSeen.add(metric);
      states.push(...pods.flatMap((pod) => this.#statesOf(pod, scrapes, owners)));
    }
    for (const metric of [POD_PHASE, POD_REQUESTS]) {
      if (this.#metricsSeen.has(metric) || (await this.queries.exists(metric))) continue;
      throw new Unobserved(`Prometheus has no ${metric}, so who held the GPUs is unknown. Stop dropping it.`);
    }
    return states;
  }

  /** Whether any pod that was read has a ResourceClaim. */
  get sawClaims(): boolean {
    return this.#metricsSeen.has(POD_CLAIMS);
  }

  /**
   * Where kube-state-metrics watches only some namespaces, a scrape can rightly have nodes and no pod.
   * DaemonSet pods last as long as their nodes, so beside those it cannot.
   */
  async #scrapes(listed: readonly Series[], nodeScrapes: Scrapes): Promise<Scrapes> {
    const scrapes = await Scrapes.of(POD_INFO, this.queries);
    const hasDaemons = listed.some(({ labels }) => labels.created_by_kind === "DaemonSet");
    if (!hasDaemons && !scrapes.isEmpty) return scrapes.and(nodeScrapes);
    scrapes.assertWholeHour();
    (await Scrapes.of(POD_PHASE, this.queries, 'phase="Running"')).assertWholeHour();
    return scrapes;
  }

  #statesOf({ identity, facts, live, labelSeries }: PodSeries, scrapes: Scrapes, owners: Owners): PodState[] {
    const held = facts.held(live, scrapes);
    if (!held) return [];
    const labels = this.#history(labelSeries);
    const ofNamespace = this.#namespaces.get(identity.namespace);
    const owner = facts.owner();
    const lasting = {
      ...identity,
      requests: facts.requests(),
      workload: workloadOf(owner, ({ kind, name }) => owners.get(keyOf(kind, identity.namespace, name))),
      daemon: owner?.kind === "DaemonSet",
      sharing: facts.sharing(),
    };
    return clip(held, this.queries.hour)
      .flatMap((interval) => cut(interval, [...labels.changes(), ...(ofNamespace?.changes() ?? [])]))
      .map((interval) => ({
        ...lasting,
        ...interval,
        labels: pickChosenLabels(labels.at(interval.start) ?? {}, this.choice),
        namespaceLabels: pickChosenLabels(ofNamespace?.at(interval.start) ?? {}, this.choice),
        gpuGroups: gpuGroupsOf(labels.at(interval.start) ?? {}),
      }));
  }

  async #namespaceLabels(): Promise<Map<string, History<Labels>>> {
    const { queries } = this;
    const series = await queries.over(queries.inStep(queries.select(NAMESPACE_LABELS), MINUTE), queries.window, MINUTE);
    const byNamespace = groupBy(series, ({ labels }) => stated(labels, "namespace"));
    return new Map(Array.from(byNamespace, ([namespace, own]) => [namespace, this.#history(own)]));
  }

  #history(series: readonly Series[]): History<Labels> {
    return labelHistory(series, (labels) => unmangleChosenLabels(carried(labels, "label_", this.warn), this.choice));
  }
}
