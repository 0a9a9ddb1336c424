// Explains the part of a node-hour that is charged for CPU and memory.

import type { Money } from "../../core/money.js";
import { formatPercent } from "../../core/words.js";
import type { LedgerLine } from "../ledger/line.js";
import type { Policy } from "../policy/schema.js";
import { partOf, type Step } from "./steps.js";

export function hostShare(line: LedgerLine, host: Money): Step {
  const note =
    line.kind === "host"
      ? "The pod's CPU and memory requests × time, over the node's capacity."
      : `The CPU and memory that no pod requested${line.kind === "unavailable" ? " while every card was out of service" : ""}.`;
  return partOf("Charge", host, line.cost, note);
}

export function hostNote({ host }: Policy): string {
  return typeof host === "string"
    ? "With `host: aws`, a GPU weighs 9, a vCPU 0.9 and a GiB of memory 0.1."
    : `The policy's host share: ${formatPercent(host.cpu, 4)} for CPU and ${formatPercent(host.memory, 4)} for memory.`;
}
