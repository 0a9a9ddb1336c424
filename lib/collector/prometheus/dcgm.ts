import { groupBy } from "../../core/collections.js";
import { DCGM_STEP, type DcgmSettings, HOST_LABELS, HourOfSamples, hostsIn } from "../dcgm/readings.js";
import { dcgmRecords } from "../dcgm/rows.js";
import type { Fleet } from "../fleet.js";
import { GPU_PRODUCT, MIG_STRATEGY } from "../labels.js";
import type { NodeState, Warn } from "../observation.js";
import type { DcgmField, ExportedReading } from "../records.js";
import { gpuResources } from "../resources.js";
import type { TimeSeries } from "./client.js";
import type { HourQueries } from "./hour-queries.js";
import { batches, oneOf } from "./promql.js";

const CARDS_A_QUERY = 150;
const CARD_LABELS = ["UUID", "uuid", "modelName", "GPU_I_PROFILE", "dra_driver_name", ...HOST_LABELS];

/** The cards that dcgm-exporter reported in an hour. */
export class ReportedCards {
  readonly #byHost: ReadonlyMap<string, readonly TimeSeries[]>;

  private constructor(
    private readonly cards: readonly TimeSeries[],
    private readonly queries: HourQueries,
    private readonly settings: DcgmSettings,
  ) {
    // A target's `node` label can be that of a gateway or an agent, so only the first name counts as a sign of cards.
    this.#byHost = groupBy(cards, ({ labels }) => hostsIn(labels, settings)[0] ?? "");
  }

  static async of(queries: HourQueries, settings: DcgmSettings | undefined): Promise<ReportedCards> {
    if (!settings) return new ReportedCards([], queries, { metrics: new Map() });
    const by = [CARD_LABELS, settings.nodeLabel ?? []].flat();
    const cards = new Map<string, TimeSeries>();
    const reported = new Map<string, DcgmField>();
    for (const [metric, field] of settings.metrics) {
      for (const card of await queries.atWindowEnd(
        `count by (${by}) (${queries.lastInWindow(queries.select(metric))})`,
      )) {
        cards.set(JSON.stringify(card.labels), card);
        reported.set(metric, field);
      }
    }
    return new ReportedCards([...cards.values()], queries, { ...settings, metrics: reported });
  }

  get hosts(): ReadonlySet<string> {
    return new Set([...this.#byHost.keys()].filter(Boolean));
  }

  get sawClaims(): boolean {
    return this.cards.some(({ labels }) => labels.dra_driver_name);
  }

  /**
   * Under the single strategy a MIG instance is advertised as a whole GPU, and only a node label says otherwise.
   * Where the allowlist has hidden that label, the profile on the node's readings restores it.
   */
  withMigLabels(node: NodeState): NodeState {
    const cards = this.#byHost.get(node.name) ?? [];
    const [profile, ...others] = new Set(cards.flatMap(({ labels }) => labels.GPU_I_PROFILE ?? []));
    const isMixed = Object.keys(gpuResources(node.capacity)).some((name) => name.includes("/mig-"));
    if (!profile || others.length > 0 || isMixed || node.labels[GPU_PRODUCT]) return node;
    const model = cards[0]?.labels.modelName?.replaceAll(" ", "-") ?? "GPU";
    return { ...node, labels: { ...node.labels, [GPU_PRODUCT]: `${model}-MIG-${profile}`, [MIG_STRATEGY]: "single" } };
  }

  async records(fleet: Fleet, warn: Warn): Promise<ExportedReading[]> {
    const { queries, settings } = this;
    const readings = new HourOfSamples(queries.hour.start, settings);
    for (const label of ["UUID", "uuid"]) {
      const named = this.cards.filter(({ labels }) => label === (labels.UUID ? "UUID" : "uuid"));
      const all = named.flatMap(({ labels }) => labels[label] ?? []);
      for (const uuids of batches(all, CARDS_A_QUERY)) {
        for (const metric of settings.metrics.keys()) {
          const series = await queries.timeline(queries.select(metric, oneOf(label, uuids)), DCGM_STEP, queries.hour);
          for (const { labels, points } of series) readings.add(metric, labels, points);
        }
      }
    }
    return dcgmRecords(readings, fleet, warn);
  }
}
