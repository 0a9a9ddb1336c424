import { mangle } from "../../../lib/domain/policy/labels.js";
import { at, GPU } from "../../collector/exports.js";

const [FIRST, LAST] = ["09:00", "13:00"];
const PHASES = ["Pending", "Running", "Succeeded", "Failed", "Unknown"];

interface Scrape {
  every?: number;
  offset?: number;
  /** Target labels, which move a clashing label of the series to `exported_<name>`. */
  target?: Record<string, string>;
  /** A time in which kube-state-metrics was down. */
  down?: [string, string];
  /** Series that are never stored. */
  drop?: RegExp;
}

/** Writes what kube-state-metrics and dcgm-exporter would say of a synthetic cluster from 09:00 to 13:00. */
export class Metrics {
  readonly lines: string[] = [];

  constructor(
    readonly cluster: string,
    private readonly scrapes: Scrape[] = [{}],
  ) {}

  series(name, labels, value: number | ((time: number) => number), { from = FIRST, until = LAST } = {}) {
    for (const { every = 30, offset = 0, target = {}, down, drop } of this.scrapes) {
      if (drop?.test(name)) continue;
      const own = Object.entries(labels).filter(([, text]) => text !== undefined && text !== "");
      const renamed = own.map(([key, text]) => [key in target ? `exported_${key}` : key, text]);
      const all = [...renamed, ...Object.entries(target), ["cluster", this.cluster]];
      const head = `${name}{${all.map(([key, text]) => `${key}=${JSON.stringify(text)}`)}}`;
      for (let time = at(FIRST) + offset; time < at(until); time += every) {
        const isDown = down && name.startsWith("kube_") && time >= at(down[0]) && time < at(down[1]);
        if (time < at(from) || isDown) continue;
        this.lines.push(`${head} ${typeof value === "number" ? value : value(time)} ${time}\n`);
      }
    }
    return this;
  }

  node(
    node,
    {
      instance = `i-${node.replace(/\W/g, "")}`,
      providerId = `aws:///us-east-1a/${instance}`,
      capacity = { [GPU]: 8 },
      labels = {},
      ...life
    } = {},
  ) {
    this.series("kube_node_info", { node, provider_id: providerId }, 1, life);
    this.labels("kube_node_labels", { node }, labels, life);
    return this.capacity(node, { cpu: 192, pods: 110, ...capacity }, life);
  }

  capacity(node, capacity, life = {}) {
    for (const [resource, amount] of Object.entries<number>(capacity)) {
      this.series("kube_node_status_capacity", { node, resource: mangle(resource) }, amount, life);
    }
    return this;
  }

  labels(metric, object, labels, life = {}, prefix = "label_") {
    const carried = Object.entries(labels).map(([key, value]) => [prefix + mangle(key), value]);
    return carried.length > 0 ? this.series(metric, { ...object, ...Object.fromEntries(carried) }, 1, life) : this;
  }

  /** A pod that is created, bound, running, finished and deleted at those times, in that order. */
  pod(pod, options) {
    const { node, namespace = "ml", uid = `uid-${pod}`, owner = [], labels = {}, annotations = {} } = options;
    const { bound = "08:00", created = bound, running = bound, finished, outcome = "Succeeded", deleted } = options;
    const { gpus, containers = [gpus ? { [GPU]: gpus } : { cpu: 0.1 }], inits = [], completed = finished } = options;
    const id = { namespace, pod, uid };
    const life = { from: created, until: deleted };
    const made = { created_by_kind: owner[0], created_by_name: owner[1] };
    this.series("kube_pod_info", { ...id, ...made }, 1, { from: created, until: node ? bound : deleted });
    if (node) this.series("kube_pod_info", { ...id, ...made, node }, 1, { ...life, from: bound });
    if (node) this.series("kube_pod_status_scheduled_time", id, at(bound), { ...life, from: bound });
    if (completed) this.series("kube_pod_completion_time", id, at(completed), { ...life, from: completed });
    const phaseAt = (time) =>
      finished && time >= at(finished) ? outcome : node && time >= at(running) ? "Running" : "Pending";
    for (const phase of PHASES) {
      this.series("kube_pod_status_phase", { ...id, phase }, (time) => Number(phaseAt(time) === phase), life);
    }
    const request = (metric, container, requests) => {
      for (const [resource, amount] of Object.entries<number>(requests)) {
        this.series(metric, { ...id, container, node, resource: mangle(resource) }, amount, life);
      }
    };
    for (const [index, requests] of containers.entries())
      request("kube_pod_container_resource_requests", `c${index}`, requests);
    for (const [index, { sidecar, ...requests }] of inits.entries()) {
      request("kube_pod_init_container_resource_requests", `init${index}`, requests);
      const restart_policy = sidecar ? "Always" : "";
      this.series("kube_pod_init_container_info", { ...id, container: `init${index}`, restart_policy }, 1, life);
    }
    this.series(
      "kube_pod_owner",
      { ...id, owner_kind: owner[0], owner_name: owner[1], owner_is_controller: "true" },
      1,
      life,
    );
    this.labels("kube_pod_annotations", id, annotations, life, "annotation_");
    return this.labels("kube_pod_labels", id, labels, life);
  }

  /** dcgm-exporter's own pod on a node. */
  exporter(node) {
    return this.pod(`dcgm-exporter-${node}`, {
      node,
      namespace: "gpu-operator",
      owner: ["DaemonSet", "dcgm-exporter"],
    });
  }

  card(UUID, labels, readings, life = {}) {
    for (const [metric, value] of Object.entries<number>(readings))
      this.series(`DCGM_FI_${metric}`, { UUID, ...labels }, value, life);
    return this;
  }
}
