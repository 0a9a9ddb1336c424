import { formatCents } from "../../core/money.js";
import type { AnswerRow, CostAnswer } from "../../domain/costs/answer.js";
import { csvOf, neuronColumns, numberCell, textCell } from "./csv.js";

const COMPARED = ["previous", "change", "volume", "rate", "rest"] as const;

/** A row for each of the answer's, and no total. An empty cell has no value, or is not known. */
export function costsCsv({
  by,
  rows,
  comparison,
  isOfModels,
}: Pick<CostAnswer, "by" | "rows" | "comparison" | "isOfModels">): string {
  const amount = (name: (typeof COMPARED)[number]) => (row: AnswerRow) =>
    row.moved ? formatCents(row.moved[name]) : "";
  return csvOf<AnswerRow>(rows, {
    ...Object.fromEntries(by.map((dimension) => [dimension, ({ key }: AnswerRow) => textCell(key[dimension])])),
    cost: ({ cost }) => formatCents(cost),
    gpu_hours: ({ gpuHours }) => numberCell(gpuHours),
    other_gpu_hours: ({ otherGpuHours }) => numberCell(otherGpuHours),
    utilization: ({ utilization }) => numberCell(utilization),
    ...Object.fromEntries(comparison ? COMPARED.map((name) => [name, amount(name)]) : []),
    ...(isOfModels && {
      tokens: ({ tokens = null }) => numberCell(tokens),
      cost_per_million_tokens: ({ costPerMillionTokens = null }) => numberCell(costPerMillionTokens),
    }),
    ...neuronColumns(rows, {
      neuron_hours: (row) => row.neuronHours,
      other_neuron_hours: (row) => row.otherNeuronHours,
    }),
  });
}
