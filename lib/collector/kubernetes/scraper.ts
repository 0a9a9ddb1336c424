import { entry, mapLimited } from "../../core/collections.js";
import { hourStart, type Instant } from "../../core/time.js";
import { matcher } from "../../domain/policy/labels.js";
import { parseExposition } from "../dcgm/exposition.js";
import { type DcgmSettings, HourOfSamples } from "../dcgm/readings.js";
import { excerpt, readBody, send, whyNoAnswer } from "../http.js";
import { MONITOR, NeuronSamples } from "../neuron/samples.js";
import type { Warn } from "../observation.js";
import type { WatchedCluster } from "./cluster.js";
import type { PodObject } from "./pod.js";

const AT_ONCE = 50;
const TIMEOUT_SECONDS = 5;
const MAX_PAGE_MIB = 8;
/** Not a name that the text format allows, so no exporter can set it. */
const NODE_LABEL = "gpuledger/node";

/** Which DaemonSet pods are exporters, each as `namespace/name` with `*`. */
export interface ExporterPods {
  readonly dcgmPods: string;
  readonly neuronPods: string;
}

interface Exporter {
  readonly name: string;
  /** For a pod that declares none. */
  readonly port: number;
  readonly samples: keyof ScrapedHour;
  readonly isPod: (name: string) => boolean;
}

export interface ScrapedHour {
  readonly dcgm: HourOfSamples;
  readonly neuron: NeuronSamples;
}

/** Reads the dcgm-exporter and neuron-monitor pods of a cluster directly. */
export class Scraper {
  readonly #hours = new Map<Instant, ScrapedHour>();
  readonly #schemes = new WeakMap<PodObject, string>();
  readonly #exporters: readonly Exporter[];

  constructor(
    private readonly cluster: WatchedCluster,
    private readonly settings: DcgmSettings,
    { dcgmPods, neuronPods }: ExporterPods,
    private readonly warn: Warn,
  ) {
    this.#exporters = [
      { name: "neuron-monitor", port: 8000, samples: "neuron", isPod: matcher(neuronPods) },
      { name: "dcgm-exporter", port: 9400, samples: "dcgm", isPod: matcher(dcgmPods) },
    ];
  }

  /** Reads each exporter once. The round has one time, so that every card's samples are evenly spaced. */
  async scrape(now: Instant, stop: AbortSignal): Promise<void> {
    const targets = this.cluster.pods.histories().flatMap(({ latest: pod, end }) => {
      if (!pod?.address || end <= now) return [];
      const exporter = this.#exporters.find(({ isPod }) => isPod(`${pod.namespace}/${pod.name}`));
      return exporter ? [{ pod, exporter, address: `${pod.address.host}:${pod.address.port ?? exporter.port}` }] : [];
    });
    await mapLimited(targets, AT_ONCE, async ({ pod, exporter, address }) => {
      if (!stop.aborted) this.#add(await this.#page(pod, exporter, address), pod, exporter, now);
    });
  }

  /** Hands over an hour's readings, and forgets them and any older. */
  take(hour: Instant): ScrapedHour | undefined {
    const readings = this.#hours.get(hour);
    for (const each of this.#hours.keys()) if (each <= hour) this.#hours.delete(each);
    return readings;
  }

  /** Takes in one exporter's page. Its pod's node is known for certain, whatever the page calls its host. */
  #add(page: string, pod: PodObject, exporter: Exporter, now: Instant): void {
    const hour = hourStart(now);
    const settings = { ...this.settings, nodeLabel: NODE_LABEL };
    const make = (): ScrapedHour => ({
      dcgm: new HourOfSamples(hour, settings),
      neuron: new NeuronSamples(hour, settings),
    });
    const samples = entry(this.#hours, hour, make)[exporter.samples];
    // Memory is added up within a source, so two monitors on one node must stay apart.
    const target = { [NODE_LABEL]: pod.node, [MONITOR]: pod.name };
    for (const { metric, labels, value } of parseExposition(page, (name) => samples.reads(name))) {
      samples.add(metric, { ...labels, ...target }, [[now, value]]);
    }
  }

  /** Nothing on a pod says whether it serves TLS, as the CloudWatch add-on's exporter does, so both ways are tried. */
  async #page(pod: PodObject, exporter: Exporter, address: string): Promise<string> {
    const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    const failures: string[] = [];
    for (const scheme of this.#schemes.get(pod) === "https" ? ["https", "http"] : ["http", "https"]) {
      try {
        // No exporter's certificate names its pod's address, which the API has vouched for.
        const reply = await send({
          url: new URL(`${scheme}://${address}/metrics`),
          headers: {},
          unverified: true,
          signal,
        });
        const page = await readBody(reply, MAX_PAGE_MIB);
        if (reply.status !== 200) throw new Error(`it answered ${reply.status}`);
        this.#schemes.set(pod, scheme);
        return page;
      } catch (error) {
        failures.push(`${scheme}: ${excerpt(whyNoAnswer(error))}`);
      }
    }
    this.warn(
      "scrape-failed",
      `${exporter.name} pod ${pod.namespace}/${pod.name} cannot be read at ${address} (${failures.join("; ")}). Its cards have no ` +
        "readings meanwhile. If this lasts, check that network policies let the collector reach it.",
    );
    return "";
  }
}
