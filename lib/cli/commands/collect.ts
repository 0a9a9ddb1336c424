import type { Command } from "commander";
import { collect } from "../../collector/collect.js";
import { addCollectCommand, type CollectOptions, DEFAULT_LABELS } from "../../collector/options.js";
import type { Policy } from "../../domain/policy/schema.js";
import { policyOrDefaults } from "../policy.js";

export function register(program: Command): void {
  addCollectCommand(program)
    .option("--policy <file>", "also export every label that this policy reads")
    .action((options: CollectOptions & { policy?: string }) => {
      if (options.policy === undefined) return collect(options);
      const policy = policyOrDefaults(options.policy);
      const labels = [...(options.labels ?? DEFAULT_LABELS), ...labelsRead(policy)];
      return collect({ ...options, teamLabel: options.teamLabel ?? policy.teamLabel, labels });
    });
}

function labelsRead({ teamLabel, labels, owners, allowance }: Policy): string[] {
  return [teamLabel, ...labels, ...[...owners, allowance].flatMap((rule) => Object.keys(rule?.labels ?? {}))];
}
