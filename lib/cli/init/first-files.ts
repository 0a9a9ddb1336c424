// The text of a first config and policy.

import { stringify } from "yaml";
import { clusterName } from "../../config/settings.js";
import { SOURCES } from "../../core/catalog.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Found, FoundCluster } from "./discover.js";

export function firstConfig({ accounts, hasSeveralAccounts, clusters }: Found, region: string): string {
  const [only] = hasSeveralAccounts ? [] : accounts;
  const clusterLine = ({ name, account, eksName }: FoundCluster): string => {
    const settings = eksName && clusterName.safeParse(eksName).success ? `{ eksName: ${scalar(eksName)} }` : "{}";
    if (!clusterName.safeParse(name).success) return `# ${scalar(name)} needs a name of letters, digits, dots, _ and -`;
    const where = hasSeveralAccounts && account ? ` # in ${account}: unless that is the payer, give it a viaRole` : "";
    return `${scalar(name)}: ${settings}${where}`;
  };
  const hasAny = clusters.some(({ name }) => clusterName.safeParse(name).success);
  return lines(
    "# What `cdk deploy` creates. docs/deploy.md has every key.",
    "policy: policy.yaml",
    "",
    "deployments:",
    "  main: # the stack gpuledger-main",
    only ? `    account: ${scalar(only)}` : '    # account: "111122223333" # by default, that of your credentials',
    `    region: ${region}`,
    hasSeveralAccounts &&
      `    covers: organization # deploy it in the payer. GPUs run in: ${accounts.join(", ") || "none"}`,
    "    statementDay: 5",
    "    # Each cluster gets a role for its collector. {} stands for EKS Pod Identity in this account.",
    hasAny ? "    clusters:" : "    # clusters:\n    #   prod: {}",
    ...clusters.map((cluster) => `      ${clusterLine(cluster)}`),
  );
}

/** @param schema The path of `policy.schema.json`, as seen from the policy. */
export function firstPolicy(found: Found, { teamLabel, idle }: Policy, schema: string): string {
  const { teams, namespaces, startDate, clusters } = found;
  const renamed = clusters.flatMap(({ name, eksName }) =>
    eksName ? [`  ${scalar(name)}: { eksName: ${scalar(eksName)} }`] : [],
  );
  return lines(
    `# yaml-language-server: $schema=${schema}`,
    "# Who pays for what, and who hears of it. docs/policy.md has every key.",
    "mode: showback",
    `include: [${SOURCES.join(", ")}] # what counts beside GPUs on EC2`,
    `teamLabel: ${scalar(teamLabel)} # the pod label, namespace label and cost tag that names a team`,
    "",
    "# The first whole day with exports. Cost before it is shown as unobserved, and does not block a close.",
    startDate ? `startDate: ${startDate}` : "# startDate: 2026-10-17",
    ...(renamed.length > 0 ? ["", "# The bill's tags have other names for these.", "clusters:", ...renamed] : []),
    "",
    "finance: {} # { email: finance@example.com }",
    "",
    "# Fill in each as: { email: team@example.com, costCenter: CC-1001, budget: 5000 }",
    "teams:",
    `  ${scalar(idle.to)}: {} # pays for idle GPUs, and hears when gpuledger itself fails`,
    ...teams.flatMap((team) => (team === idle.to ? [] : [`  ${scalar(team)}: {}`])),
    ...(namespaces.length > 0
      ? ["", "# GPU pods in these namespaces name no team, so the namespace pays. To name one:", "# owners:"]
      : []),
    ...namespaces.map((namespace) => `#   - { namespace: ${scalar(namespace)}, team: TEAM }`),
  );
}

/** A name as YAML reads it back, whatever it holds and wherever it stands. */
export function scalar(text: string): string {
  return /^\w[\w./-]*$/.test(text) ? stringify(text).trim() : JSON.stringify(text);
}

function lines(...all: (string | false)[]): string {
  return `${all.filter((line) => line !== false).join("\n")}\n`;
}
