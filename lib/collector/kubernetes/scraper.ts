import { entry, mapLimited } from "../../core/collections.js";
import { hourStart, type Instant } from "../../core/time.js";
import { matcher } from "../../domain/policy/labels.js";
import { parseExposition } from "../dcgm/exposition.js";
import { type DcgmSettings, HourOfSamples } from "../dcgm/readings.js";
import { excerpt, readBody, send, whyNoAnswer } from "../http.js";
import type { Warn } from "../observation.js";
import type { WatchedCluster } from "./cluster.js";
import type { PodObject } from "./pod.js";

const AT_ONCE = 50;
const TIMEOUT_SECONDS = 5;
const MAX_PAGE_MIB = 8;
/** Not a name that the text format allows, so no exporter can set it. */
const NODE_LABEL = "gpuledger/node";

/** Reads the dcgm-exporter pods of a cluster directly. */
export class Scraper {
  readonly #hours = new Map<Instant, HourOfSamples>();
  readonly #schemes = new WeakMap<PodObject, string>();
  readonly #isExporter: (name: string) => boolean;

  /** @param pattern Which DaemonSet pods are exporters, as `namespace/name` with `*`. */
  constructor(
    private readonly cluster: WatchedCluster,
    private readonly settings: DcgmSettings,
    pattern: string,
    private readonly warn: Warn,
  ) {
    this.#isExporter = matcher(pattern);
  }

  /** Reads each exporter once. The round has one time, so that every card's samples are evenly spaced. */
  async scrape(now: Instant, stop: AbortSignal): Promise<void> {
    const exporters = this.cluster.pods
      .histories()
      .flatMap(({ latest, end }) => (latest?.address && end > now ? [latest] : []))
      .filter(({ namespace, name }) => this.#isExporter(`${namespace}/${name}`));
    await mapLimited(exporters, AT_ONCE, async (pod) => {
      if (!stop.aborted) this.add(await this.#page(pod), pod.node, now);
    });
  }

  /** Takes in one exporter's page. Its pod's node is known for certain, whatever the page calls its host. */
  add(page: string, node: string, now: Instant): void {
    const hour = hourStart(now);
    const readings = entry(
      this.#hours,
      hour,
      () => new HourOfSamples(hour, { ...this.settings, nodeLabel: NODE_LABEL }),
    );
    for (const { metric, labels, value } of parseExposition(page, (name) => this.settings.metrics.has(name))) {
      readings.add(metric, { ...labels, [NODE_LABEL]: node }, [[now, value]]);
    }
  }

  /** Hands over an hour's readings, and forgets them and any older. */
  take(hour: Instant): HourOfSamples | undefined {
    const readings = this.#hours.get(hour);
    for (const each of this.#hours.keys()) if (each <= hour) this.#hours.delete(each);
    return readings;
  }

  /** Nothing on a pod says whether it serves TLS, as the CloudWatch add-on's exporter does, so both ways are tried. */
  async #page(pod: PodObject): Promise<string> {
    const { address, namespace, name } = pod;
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
      `dcgm-exporter pod ${namespace}/${name} cannot be read at ${address} (${failures.join("; ")}). Its cards have no ` +
        "readings meanwhile. If this lasts, check that network policies let the collector reach it.",
    );
    return "";
  }
}
