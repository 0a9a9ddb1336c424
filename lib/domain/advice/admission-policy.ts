// Writes the Kubernetes admission policy that refuses GPU pods with no owner.

import { own } from "../../core/collections.js";
import { escapedForPattern } from "../../core/input/text.js";
import type { Instant } from "../../core/time.js";
import { inForce } from "../policy/fields.js";
import { matcher } from "../policy/labels.js";
import type { Policy } from "../policy/schema.js";
import { RESERVATION_NAMESPACES } from "../usage/holdings.js";
import type { Snippet } from "./advice.js";
import { yaml } from "./snippets.js";

const NAME = "gpu-pods-have-an-owner";
const GPU_RESOURCE = "^(nvidia|amd)[.]com/(gpu([.]shared)?|mig-.+)$";
const NEURON_RESOURCE = "^aws[.]amazon[.]com/neuron(core|device)?$";

/** A JSON string is a CEL string too. */
const literal = (text: string): string => JSON.stringify(text);

/** Refuses new pods that ask for a GPU resource, and that the policy would charge to a bare namespace name. */
export function admissionPolicy(policy: Policy, cluster: string, now: Instant, withNeuron = false): Snippet {
  const resource = withNeuron ? `${GPU_RESOURCE}|${NEURON_RESOURCE}` : GPU_RESOURCE;
  const { teamLabel, owners } = policy;
  const account = own(policy.clusters, cluster)?.account;
  const rules = owners.filter(
    (rule) =>
      inForce(rule, now) && matcher(rule.cluster)(cluster) && (!account || (rule.account ?? account) === account),
  );
  const ownedBy = [
    `${labelOf("object", teamLabel)} != ""`,
    `${labelOf("namespaceObject", teamLabel)} != ""`,
    ...rules.map(({ namespace, labels = {} }) => {
      const tests = Object.entries(labels).flatMap(([key, value]) => [
        `${labelOf("object", key)} != ""`,
        matches(labelOf("object", key), value),
      ]);
      return `(${[...(namespace ? [matches("request.namespace", namespace)] : []), ...tests].join(" && ") || "true"})`;
    }),
  ];
  // Kubernetes refuses an extended resource that has a request and no limit, so the limits name them all.
  const asksForGpus =
    "(object.spec.containers + object.spec.?initContainers.orValue([])).exists(c, " +
    `c.?resources.?limits.orValue({}).exists(name, name.matches(${literal(resource)}) && ` +
    'string(c.resources.limits[name]) != "0"))';
  const head = (kind: string): object => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: NAME },
  });
  const notExempt = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: [...RESERVATION_NAMESPACES] };
  return yaml(
    `Apply in ${cluster} (Kubernetes 1.30 or later) once these are labelled. Use Warn in place of Deny to try it out`,
    {
      ...head("ValidatingAdmissionPolicy"),
      spec: {
        matchConstraints: {
          namespaceSelector: { matchExpressions: [notExempt] },
          resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
        },
        matchConditions: [{ name: "asks-for-gpus", expression: asksForGpus }],
        validations: [
          { expression: ownedBy.join(" ||\n"), message: `A GPU pod, or its namespace, needs the label ${teamLabel}.` },
        ],
      },
    },
    { ...head("ValidatingAdmissionPolicyBinding"), spec: { policyName: NAME, validationActions: ["Deny"] } },
  );
}

function labelOf(holder: string, key: string): string {
  return `${holder}.metadata.?labels[?${literal(key)}].orValue("")`;
}

function matches(subject: string, pattern: string): string {
  if (!pattern.includes("*")) return `${subject} == ${literal(pattern)}`;
  const parts = pattern.split("*").map(escapedForPattern);
  return `${subject}.matches(${literal(`^${parts.join(".*")}$`)})`;
}
