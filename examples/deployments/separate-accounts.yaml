# Two accounts, of which one mails the statements of both. Deploy each with its own credentials: cdk deploy gpuledger-research
policy: ../../config/policy.yaml
hub: research # without it, each mails its own

deployments:
  research:
    account: "444455556666"
    region: us-east-1
    clusters: { training: {} }
  product:
    account: "777788889999"
    region: eu-central-1
    statementDay: 3
    clusters: { serving-eu: { eksName: serving } }
