// Decides what a workload is for: by its label, else by its kind.

import { labelReader } from "../policy/labels.js";
import type { Policy } from "../policy/schema.js";
import type { PodRecord } from "../usage/records.js";
import { workloadMatcher } from "../usage/workload.js";

export const PURPOSES = ["training", "inference", "experiments", "unknown"] as const;
export type Purpose = (typeof PURPOSES)[number];

/** What a workload is for. A notebook is an experiment that can be given an idle timeout. */
export interface Role {
  readonly purpose: Purpose;
  /** Whether a label says so, rather than the workload's kind. */
  readonly labelled: boolean;
  readonly notebook: boolean;
}

const BY_LABEL: readonly (readonly [Purpose, RegExp])[] = [
  ["training", /train|fine.?tun/i],
  ["inference", /infer|serv(e|ing)|predict/i],
  ["experiments", /experiment|research|notebook|sandbox|^dev/i],
];

/** A Job, RayJob, VolcanoJob or workflow may as well be batch inference, so it is not taken for training. */
const BY_KIND: readonly (readonly [Purpose, RegExp])[] = [
  ["training", /^(PyTorchJob|TFJob|MPIJob|XGBoostJob|PaddleJob|JAXJob|TrainJob|JobSet|HyperPodPyTorchJob)\//],
  ["inference", /^(InferenceService|LLMInferenceService|RayService|LeaderWorkerSet|NIMService)\//],
];

/** A LeaderWorkerSet's pods are parts of a replica, and not replicas. */
const REPLICATED = /^(Deployment|ReplicaSet|StatefulSet|InferenceService|RayService|NIMService)\//;

const kubeflowNotebook = labelReader("notebook-name");

export class RoleReader {
  readonly #label;
  readonly #notebooks;

  constructor({ advice }: Policy) {
    this.#label = labelReader(advice.purposeLabel);
    this.#notebooks = advice.notebooks.map(workloadMatcher);
  }

  of(workload: string, pod: PodRecord): Role {
    const label = this.#label(pod.labels) ?? this.#label(pod.namespaceLabels) ?? "";
    const stated = BY_LABEL.find(([, words]) => words.test(label))?.[0];
    const names = [workload, pod.controller ?? workload];
    // Older exports name a Kubeflow notebook by its StatefulSet.
    const kubeflowName = kubeflowNotebook(pod.labels);
    if (kubeflowName && workload === `StatefulSet/${kubeflowName}`) names.push(`Notebook/${kubeflowName}`);
    const isNamedAsNotebook = stated !== "inference" && this.#notebooks.some((matches) => matches(...names));
    const notebook = isNamedAsNotebook || /notebook/i.test(label);
    const byKind = BY_KIND.find(([, kinds]) => names.some((name) => kinds.test(name)))?.[0];
    const guessed = notebook ? "experiments" : byKind;
    return { purpose: stated ?? guessed ?? "unknown", labelled: stated !== undefined, notebook };
  }
}

/** Whether it runs until it is stopped, as pods that each take a share of its requests. */
export function isService({ workload, role }: { readonly workload: string; readonly role: Role | null }): boolean {
  return REPLICATED.test(workload) && role?.purpose !== "training" && !role?.notebook;
}
