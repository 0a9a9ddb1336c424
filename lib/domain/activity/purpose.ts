// Decides what a workload is for: by its label, else by its kind.

import { labelReader, matcher } from "../policy/labels.js";
import type { Policy } from "../policy/schema.js";
import type { PodRecord } from "../usage/records.js";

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

/** A plain Job may as well be batch inference, so it is not taken for training. */
const BY_KIND: readonly (readonly [Purpose, RegExp])[] = [
  ["training", /^(PyTorchJob|TFJob|MPIJob|XGBoostJob|PaddleJob|JAXJob|TrainJob|HyperPodPyTorchJob)\//],
  ["inference", /^(InferenceService|LLMInferenceService|RayService|NIMService)\//],
];

export function roleReader({ advice }: Policy): (workload: string, pod: PodRecord) => Role {
  const read = labelReader(advice.purposeLabel);
  const notebooks = advice.notebooks.map(matcher);
  return (workload, pod) => {
    const label = read(pod.labels) ?? read(pod.namespaceLabels) ?? "";
    const stated = BY_LABEL.find(([, words]) => words.test(label))?.[0];
    const isNamedAsNotebook = stated !== "inference" && notebooks.some((matches) => matches(workload));
    const notebook = isNamedAsNotebook || /notebook/i.test(label);
    const guessed = notebook ? "experiments" : BY_KIND.find(([, kinds]) => kinds.test(workload))?.[0];
    return { purpose: stated ?? guessed ?? "unknown", labelled: stated !== undefined, notebook };
  };
}
