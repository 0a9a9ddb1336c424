import { DCGM_STEP, type DcgmSettings, PLACE_LABELS } from "../dcgm/readings.js";
import type { Fleet } from "../fleet.js";
import { neuronRecords } from "../neuron/rows.js";
import { HEARTBEAT, MEMORY, MONITOR, NeuronSamples, UTILIZATION } from "../neuron/samples.js";
import { isNeuronNode } from "../nodes.js";
import type { Warn } from "../observation.js";
import type { ExportedReading } from "../records.js";
import { askOfEach, type HourQueries } from "./hour-queries.js";
import { batches, oneOf } from "./promql.js";

/** Each has a series for every core and process, which can be thousands. */
const MONITORS_A_QUERY = 5;

/** The rows that neuron-monitor's series give. A cluster with no Neuron node is asked nothing. */
export async function readNeuron(
  queries: HourQueries,
  fleet: Fleet,
  settings: DcgmSettings,
  warn: Warn,
): Promise<ExportedReading[]> {
  if (![...fleet.nodes.values()].flat().some(isNeuronNode)) return [];
  const samples = new NeuronSamples(queries.hour.start, settings);
  // Other exporters use the heartbeat's name too.
  const monitors = await queries.timeline(
    queries.select(HEARTBEAT, 'instance_type=~"(ml.)?(trn|inf).*"'),
    DCGM_STEP,
    queries.hour,
  );
  for (const { labels, points } of monitors) samples.add(HEARTBEAT, labels, points);

  const by = [MONITOR, "instance_id", "neuroncore", PLACE_LABELS, settings.nodeLabel ?? []].flat();
  const ids = monitors.map(({ labels }) => labels.instance_id ?? "");
  for (const batch of batches(ids, MONITORS_A_QUERY)) {
    const series = await askOfEach([UTILIZATION, ...MEMORY], (metric) => {
      const last = queries.lastInStep(queries.select(metric, oneOf("instance_id", batch)), DCGM_STEP);
      // A pair of Prometheus servers has each process twice.
      const ofProcesses = `max by (${by},runtime_tag) (${last})`;
      const query = `${metric === UTILIZATION ? "max" : "sum"} by (${by}) (${ofProcesses})`;
      return queries.atEachStep(query, queries.hour, DCGM_STEP);
    });
    for (const { labels, points } of series) samples.add(labels.__name__ ?? "", labels, points);
  }
  return neuronRecords(samples, fleet, warn);
}
