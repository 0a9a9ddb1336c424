export { type ConfiguredDeployment, readConfig, readPolicy } from "../config/config.js";
export { parsePolicy } from "../domain/policy/parse.js";
export type { Policy } from "../domain/policy/schema.js";
export { CapacityBlockReader, type CapacityBlockReaderProps } from "./block-reader.js";
export { GpuLedger, type GpuLedgerProps } from "./gpu-ledger.js";
export { addStacks } from "./stacks.js";
