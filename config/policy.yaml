# yaml-language-server: $schema=../policy.schema.json
# Who pays for what, and who hears of it. docs/policy.md has every key.
mode: showback
include: [neuron, hyperpod, sagemaker, hosted-models] # what counts beside GPUs on EC2

# The first whole day with exports. Cost before it is shown as unobserved, and does not block a close.
# startDate: 2026-10-17

# finance: { email: finance@example.com }
# teams:
#   platform: { email: platform@example.com } # also hears when gpuledger itself fails
#   search: { email: search@example.com, costCenter: CC-1001 }
