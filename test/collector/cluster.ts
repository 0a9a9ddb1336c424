import { DEFAULT_METRICS, HourOfSamples } from "../../lib/collector/dcgm/readings.js";
import { dcgmRecords } from "../../lib/collector/dcgm/rows.js";
import { Fleet } from "../../lib/collector/fleet.js";
import { DEFAULT_USER_KEYS } from "../../lib/collector/jobs.js";
import { WatchedCluster } from "../../lib/collector/kubernetes/cluster.js";
import { neuronRecords } from "../../lib/collector/neuron/rows.js";
import { NeuronSamples } from "../../lib/collector/neuron/samples.js";
import { at } from "./exports.js";

const ARCHIVES = {
  Node: "nodes",
  Pod: "pods",
  Namespace: "namespaces",
  ResourceQuota: "quotas",
  ResourceClaim: "claims",
  ResourceSlice: "slices",
};

/** A list of values is repeated. */
function samplesOf(value, { from = "10:00", until = "11:00", every = 60 }) {
  const values = [value].flat();
  const length = Math.ceil((at(until) - at(from)) / every);
  return Array.from({ length }, (_, index) => [at(from) + index * every, values[index % values.length]]);
}

/** Plays API events and exporters' samples to the collector, and gives its records of the hour from 10:00. */
export class Scene {
  readonly cluster: WatchedCluster;
  readonly readings = new HourOfSamples(at("10:00"), { metrics: DEFAULT_METRICS });
  readonly neuron = new NeuronSamples(at("10:00"), { metrics: DEFAULT_METRICS });
  readonly warnings: string[] = [];

  constructor(objects: object[], labels = ["project"]) {
    this.cluster = new WatchedCluster({ teamLabel: "team", labels, userKeys: DEFAULT_USER_KEYS });
    this.see("09:00", ...objects);
  }

  see(clock, ...objects) {
    for (const object of objects) this.#archiveOf(object).seen(object, at(clock));
    return this;
  }

  delete(clock, object) {
    this.#archiveOf(object).deleted(object, at(clock));
    return this;
  }

  #archiveOf({ kind }) {
    return this.cluster.owners[kind] ?? this.cluster[ARCHIVES[kind]];
  }

  /** A sample of each metric every minute. */
  read(labels, values, times = {}) {
    for (const [metric, value] of Object.entries(values)) {
      this.readings.add(`DCGM_FI_${metric}`, { UUID: "GPU-0", Hostname: "a", ...labels }, samplesOf(value, times));
    }
    return this;
  }

  /** A sample of one of neuron-monitor's metrics every minute. */
  monitor(metric, labels, value, times = {}) {
    this.neuron.add(metric, { instance_id: "i-a", ...labels }, samplesOf(value, times));
    return this;
  }

  records(from = "10:00") {
    const warn = (code) => this.warnings.push(code);
    const fleet = new Fleet(this.cluster.observe({ start: at(from), end: at(from) + 3600 }, warn), warn);
    return fleet.records([...dcgmRecords(this.readings, fleet, warn), ...neuronRecords(this.neuron, fleet, warn)]);
  }
}
