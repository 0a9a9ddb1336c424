import { formatTime } from "../../core/time.js";
import { BLOCK } from "./fleet.js";
import { SMALL_MODEL } from "./hosted-models.js";

export const DEMO_POLICY = `# A made-up company's rules. Change one, and see who would pay what with \`gpuledger compare\`.
mode: chargeback
include: [neuron, hyperpod, sagemaker, hosted-models] # what counts beside GPUs on EC2
finance: { email: finance@example.com }
statements: { organization: Example Corp, fiscalYearStarts: 2 }

teams:
  assistant: { costCenter: CC-4100, unit: Product, email: assistant@example.com, budget: [{ amount: 46000, from: 2026-10-01 }] }
  recommendations: { costCenter: CC-4200, unit: Product, email: recommendations@example.com, budget: [{ amount: 22000, from: 2026-10-01 }] }
  search: { costCenter: CC-4300, unit: Product, email: search@example.com, budget: [{ amount: 15000, from: 2026-10-01 }] }
  vision: { costCenter: CC-5100, unit: Research, email: vision@example.com, budget: [{ amount: 7000, from: 2026-10-01 }] }
  research: { costCenter: CC-5200, unit: Research, email: research@example.com, budget: [{ amount: 20000, from: 2026-10-01 }] }
  platform: { costCenter: CC-9000, unit: Engineering, email: platform@example.com }

idle: { to: platform } # try { spread: proportional }

capacityBlocks:
  - id: ${BLOCK.id}
    instanceType: p5.48xlarge
    instances: ${BLOCK.instances}
    start: ${formatTime(BLOCK.start)}
    end: ${formatTime(BLOCK.end)}
    team: research

rateCards:
  - { cluster: training, pool: lab, capexPerNode: 165000, years: 4, opsPerNodeHour: 1.2, kwh: 0.14, pue: 1.4 }

products:
  - { name: search-api, team: search, metric: requests, per: 1000 }
  - { name: chat, team: assistant, metric: tokens, per: 1000000, workloads: [Deployment/chat-model], hostedModel: ${SMALL_MODEL} }
`;
