# yaml-language-server: $schema=../policy.schema.json
# A policy for a made-up company. Every section is optional: delete what you do not need.
# docs/policy.md has every key. Try a change with `gpuledger compare` before you adopt it.

# Start with showback. Chargeback also writes a journal, and will not close a month with an unknown team.
mode: showback

# What counts beside GPUs on EC2: Trainium and Inferentia, HyperPod, the rest of SageMaker's GPUs, and Bedrock.
include: [neuron, hyperpod, sagemaker, hosted-models]

# The first whole day with exports. Cost before it is unobserved, and does not block a close.
startDate: 2026-10-01

finance: { email: finance@example.com }

teams:
  platform: { costCenter: CC-9000, unit: Engineering, email: platform@example.com }
  llm-gateway: { costCenter: CC-9100, unit: Engineering }
  search:
    costCenter: CC-1001
    unit: Product
    email: search@example.com
    budget: 15000 # dollars a month
    aliases: [srch] # as some pods are labelled
  research:
    # The team moved in mid-month, so its charge is split between the two.
    costCenter: [{ id: CC-5100, until: 2026-10-15 }, { id: CC-5200 }]
    unit: Research
    email: research@example.com

# A pod belongs to the first rule that matches, else to its `team` label, else to its namespace's.
owners:
  - { namespace: "search-*", team: search }
  - { cluster: training, namespace: jupyter, team: research }

# The platform team pays for GPUs that nobody holds. To pass that on: `idle: { spread: proportional }`.
idle: { to: platform }

# One rate for each pool and hour, so that a team's charge does not depend on which pod got the Spot node.
rate: pool

# The bill has a block's fee, but not its term.
capacityBlocks:
  - id: cr-0123456789abcdef0
    instanceType: p5.48xlarge
    instances: 2
    start: 2026-10-05T11:30Z
    end: 2026-10-19T11:30Z
    team: research # pays for the hours in which no instance runs

# Nodes that are not on the AWS bill.
rateCards:
  - { cluster: lab, capexPerNode: 262800, years: 3, opsPerNodeHour: 1.00, kwh: 0.10, pue: 1.5 }

# Search pays for at least four GPUs, held or not.
reservations:
  - { team: search, cluster: prod, gpus: 4 }

# These two need a units file, given with --units.
shared:
  - { team: llm-gateway, by: tokens }
products:
  - { name: search-api, team: search, metric: requests, per: 1000 }

alerts:
  idleGpu: { below: 20, for: 30m }
  idleCapacity: { above: 0.25, for: 2h }
