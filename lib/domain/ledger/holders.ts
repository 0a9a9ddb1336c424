import { at, TotalsByName } from "../../core/collections.js";
import { HOUR } from "../../core/time.js";
import { labelReader } from "../policy/labels.js";
import type { Owner, Ownership, Whereabouts } from "../policy/ownership.js";
import type { Holding, Sharing } from "../usage/holdings.js";
import { isSamePod } from "../usage/nodes.js";
import type { Reading, Readings } from "../usage/readings.js";
import type { PodRecord } from "../usage/records.js";
import type { LedgerLine } from "./line.js";

/** A pod's whole hour on one node, under one owner. */
export interface PodHour {
  /** Its first record. */
  readonly pod: PodRecord;
  readonly holdings: Holding[];
  readonly owner: Owner;
  gpuSeconds: number;
  sharing: Sharing | null;
}

/** Joins the records of each pod, which come in order, so that cutting a holding in two changes no line. */
export function podHours(holdings: readonly Holding[], owners: Ownership, where: Whereabouts): PodHour[] {
  const pods: PodHour[] = [];
  for (const holding of holdings) {
    const { pod, gpuSeconds, sharing } = holding;
    const owner = owners.ownerOf(pod, where);
    const last = pods.at(-1);
    if (last && isSamePod(last.pod, pod) && last.owner.team === owner.team && last.owner.source === owner.source) {
      last.holdings.push(holding);
      last.gpuSeconds += gpuSeconds;
      last.sharing ??= sharing;
    } else {
      pods.push({ pod, holdings: [holding], owner, gpuSeconds, sharing });
    }
  }
  return pods;
}

export function readingOf({ pod, holdings, sharing }: PodHour, readings: Readings): Reading {
  const end = holdings.at(-1)?.pod.end ?? pod.end;
  return readings.of(end === pod.end ? pod : { ...pod, end }, sharing === "mig");
}

/** Writes a pod's identity, owner and chosen labels onto its line. */
export class HolderWriter {
  readonly #readers;
  /** Pods with the same values share one string, which every later lookup then finds without reading it. */
  readonly #texts = new TotalsByName<string | null>();

  constructor(labelKeys: readonly string[]) {
    this.#readers = labelKeys.map((key) => ({ name: JSON.stringify(key), read: labelReader(key) }));
  }

  write(line: LedgerLine, { pod, holdings, owner }: PodHour): LedgerLine {
    const values = this.#readers.map(({ read }) => read(pod.labels) ?? read(pod.namespaceLabels));
    line.namespace = pod.namespace;
    line.pod = pod.pod;
    line.podUid = pod.uid;
    line.workload = pod.workload;
    line.podStart = pod.start > line.hour ? pod.start : null;
    for (const { pod: record } of holdings) {
      line.controller ??= record.controller;
      line.user ??= record.user;
      line.queue ??= record.queue;
      line.outcome = record.outcome ?? line.outcome;
      line.podEnd = record.end < line.hour + HOUR ? record.end : null;
    }
    line.labels = this.#texts.of(values, () => this.#textOf(values));
    line.ownerSource = owner.source;
    return line;
  }

  #textOf(values: readonly (string | undefined)[]): string | null {
    const pairs = values.flatMap((value, index) =>
      value === undefined ? [] : `${at(this.#readers, index).name}:${JSON.stringify(value)}`,
    );
    return pairs.length > 0 ? `{${pairs.join()}}` : null;
  }
}
