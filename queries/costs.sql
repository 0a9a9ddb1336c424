-- Gives each row of the bill its role and its net amortized cost. Every other query reads this one as `costs`.
--
-- `bill` is a generated projection that hides the report's columns and the engine's dialect. All SQL here runs
-- unchanged on Athena and DuckDB, so it keeps to CASE, LIKE, sums and groups.
--
-- Amounts become whole numbers of 1e-10 before any sum: doubles added in parallel differ from run to run, and the
-- two engines do not agree on casts to decimal.
SELECT
  file, billing_month, span_seconds, usage_end, invoice_id, bill_type, currency, in_scope, account, region,
  resource, line_type, role, related, purchase_option, reservation, cluster_tag, claim_namespace, storage_tag, source,
  left_out, is_usage,
  CASE WHEN is_included THEN coalesce(usage_type, product_code) ELSE usage_type END AS usage_type,
  CASE WHEN role = 'hosted' THEN coalesce(team_tag, callers_team_tag) ELSE team_tag END AS team_tag,
  -- Marketplace's usage types name no model.
  CASE WHEN role <> 'hosted' THEN NULL WHEN product_name LIKE '%Bedrock Edition%' THEN product_name
    WHEN meter = 'MP' THEN coalesce(product_model, product_name, product_code) ELSE product_model END AS model,
  CASE WHEN role <> 'hosted' THEN NULL WHEN lower(pricing_unit) LIKE '1_ token%' THEN pricing_unit
    WHEN lower(description) LIKE '%million%' THEN '1M tokens' ELSE pricing_unit END AS unit,
  -- A row of a daily report runs from the day's first hour of that usage to its last. Longer rows, such as a month's
  -- fee, are booked in their first hour.
  CASE WHEN in_month AND span_seconds BETWEEN 3601 AND 86400 THEN CAST(ceil(span_seconds / 3600e0) AS integer)
    ELSE 1 END AS span_hours,
  -- A row for another month's usage is booked in the first hour of the month that bills it.
  CASE WHEN in_month THEN usage_hour ELSE billing_month || '-01 00' END AS usage_hour,
  net IS NOT NULL AS has_net,
  -- A model's usage is counted in 1e-6, since it can be billions.
  CAST(round(coalesce(usage_amount, 0) * CASE WHEN source = 'hosted-models' THEN 1e6 ELSE 1e10 END) AS bigint) AS amount,
  CAST(round(coalesce(net, gross, 0) * 1e10) AS bigint) AS cost,
  CAST(round(coalesce(unblended, 0) * 1e10) AS bigint) AS unblended,
  CAST(round(aws_effective * 1e10) AS bigint) AS aws_cost,
  -- A Savings Plan's whole commitment for the row's time, used or not.
  CAST(round(CASE WHEN line_type = 'SavingsPlanRecurringFee' THEN coalesce(sp_commitment * coalesce(sp_net_share, 1), 0)
    ELSE 0 END * 1e10) AS bigint) AS committed,
  -- Covered usage shows the on-demand price, which its negation row takes back.
  CASE WHEN line_type IN ('SavingsPlanCoveredUsage', 'SavingsPlanNegation') THEN 0
    ELSE CAST(round(coalesce(net_unblended, unblended, 0) * 1e10) AS bigint) END AS billed,
  -- Spot and Capacity Block rows may carry no public price; they stay 0 here.
  CAST(round(CASE WHEN list_cost > 0 THEN list_cost
    WHEN purchase_option IN ('on-demand', 'savings-plan') THEN coalesce(unblended, 0) ELSE 0 END * 1e10) AS bigint) AS list,
  -- The part of a Capacity Block's fee that AWS itself has put on this row.
  CAST(round(CASE
    WHEN purchase_option <> 'capacity-block' THEN 0
    WHEN aws_effective > coalesce(net, gross, 0) THEN aws_effective - coalesce(net, gross, 0)
    ELSE coalesce(ri_net_effective, ri_effective, 0) END * 1e10) AS bigint) AS amortized
FROM (
  SELECT
    *,
    substr(usage_hour, 1, 7) = billing_month AS in_month,
    CASE
      WHEN line_type = 'DiscountedUsage' THEN ri_effective
      WHEN line_type = 'SavingsPlanCoveredUsage' THEN sp_effective
      WHEN line_type = 'RIFee' THEN coalesce(ri_unused_upfront, 0) + coalesce(ri_unused_recurring, 0)
      WHEN line_type = 'SavingsPlanRecurringFee' THEN sp_commitment - coalesce(sp_used, 0)
      ELSE unblended
    END AS gross,
    CASE
      WHEN line_type = 'DiscountedUsage' THEN ri_net_effective
      WHEN line_type = 'SavingsPlanCoveredUsage' THEN sp_net_effective
      WHEN line_type = 'RIFee' THEN CASE WHEN coalesce(ri_net_unused_upfront, ri_net_unused_recurring) IS NOT NULL THEN
        coalesce(ri_net_unused_upfront, ri_unused_upfront, 0) + coalesce(ri_net_unused_recurring, ri_unused_recurring, 0) END
      -- There is no net "used commitment", so the unused part takes the discount of the whole commitment.
      WHEN line_type = 'SavingsPlanRecurringFee' THEN (sp_commitment - coalesce(sp_used, 0)) * sp_net_share
      WHEN line_type LIKE '%Discount' THEN NULL
      ELSE net_unblended
    END AS net,
    CASE
      WHEN line_type = 'DiscountedUsage' THEN 'reserved'
      WHEN line_type = 'SavingsPlanCoveredUsage' THEN 'savings-plan'
      WHEN line_type = 'RIFee' THEN 'reserved'
      WHEN line_type = 'SavingsPlanRecurringFee' THEN 'savings-plan'
      WHEN meter = 'SpotUsage' OR (is_sagemaker AND (meter = 'TrSpt' OR usage_type LIKE '%Spot%')) THEN 'spot'
      WHEN line_type = 'Usage' AND is_gpu AND (operation LIKE '%:CB' OR reservation_type LIKE '%Block%'
        OR (coalesce(unblended, 0) = 0 AND (aws_effective > 0 OR ri_effective > 0))) THEN 'capacity-block'
      ELSE 'on-demand'
    END AS purchase_option,
    CASE
      WHEN line_type = 'Tax' THEN 'tax'
      WHEN meter IN ('ComputeSP', 'SageMakerSP') AND line_type <> 'Credit' THEN 'compute-plan'
      -- SageMaker and Bedrock. Whatever no other rule takes is counted as `other` or `hosted`.
      WHEN is_included THEN CASE
        WHEN line_type = 'SavingsPlanNegation' THEN 'none'
        WHEN is_sagemaker AND meter IN ('SoftwareUsage', 'MP') THEN 'software'
        WHEN line_type LIKE '%Discount' THEN 'discount'
        WHEN meter = 'TrainingPlanUpfrontFee' AND (is_refund OR line_type <> 'Credit') THEN 'block-fee'
        WHEN line_type IN ('Credit', 'Refund') THEN 'credit'
        WHEN source = 'hosted-models' THEN 'hosted'
        WHEN is_usage AND substr(usage_hour, 1, 7) = billing_month THEN 'instance'
        WHEN is_usage AND source = 'hyperpod' THEN 'late'
        ELSE 'other' END
      WHEN NOT is_gpu THEN CASE
        WHEN is_usage AND meter IN ('BoxUsage', 'SpotUsage') AND is_ec2 THEN 'cpu-instance' ELSE 'none' END
      -- EMR bills its surcharge under EC2's usage types, and a Marketplace image under the instance's id.
      WHEN product_code = 'ElasticMapReduce' OR meter = 'SoftwareUsage' THEN 'software'
      -- EBSOptimized rows repeat the instance's hours and type.
      WHEN meter NOT IN ('BoxUsage', 'SpotUsage', 'DedicatedUsage', 'UnusedBox', 'UnusedDed', 'HeavyUsage', 'EC2SP',
        'CapacityBlockFee', 'HostUsage', 'Reservation', 'DedicatedRes') THEN 'none'
      WHEN is_usage AND NOT is_ec2 THEN 'software'
      -- A refund of what is amortized lowers that purchase, whose cost was never counted at once.
      WHEN is_refund AND meter IN ('HeavyUsage', 'EC2SP') THEN 'upfront'
      WHEN is_refund AND meter = 'CapacityBlockFee' THEN 'block-fee'
      WHEN line_type IN ('Credit', 'Refund') THEN 'credit'
      WHEN line_type LIKE '%Discount' THEN 'discount'
      WHEN line_type = 'CapacityBlockRecurringFee' THEN 'unused'
      WHEN meter = 'CapacityBlockFee' THEN 'block-fee'
      WHEN line_type = 'SavingsPlanNegation' THEN 'none'
      -- All reserved hours at $0, which the used and unused rows count again.
      WHEN meter IN ('Reservation', 'DedicatedRes') AND coalesce(unblended, 0) = 0 THEN 'none'
      -- Amortization brings these back hour by hour.
      WHEN line_type = 'SavingsPlanUpfrontFee' OR (line_type = 'Fee' AND (meter = 'HeavyUsage' OR reservation_arn IS NOT NULL))
        THEN 'upfront'
      WHEN line_type IN ('RIFee', 'SavingsPlanRecurringFee') THEN 'commitment'
      WHEN is_usage AND meter IN ('UnusedBox', 'UnusedDed') THEN 'unused'
      WHEN is_usage AND meter IN ('BoxUsage', 'SpotUsage', 'DedicatedUsage') THEN
        CASE WHEN substr(usage_hour, 1, 7) = billing_month THEN 'instance' ELSE 'late' END
      ELSE 'other'
    END AS role,
    CASE
      WHEN usage_type LIKE '%AmazonEKS-Hours%' OR usage_type LIKE '%EKS-Auto:%' THEN 'overhead'
      WHEN usage_type LIKE '%DataTransfer%' OR usage_type LIKE '%-In-Bytes' OR usage_type LIKE '%-Out-Bytes' THEN 'transfer'
      WHEN usage_type LIKE '%EBS:%' OR meter = 'EBSOptimized' OR usage_type LIKE '%Storage%' THEN 'storage'
    END AS related,
    -- Accelerators that no ledger line prices. Their commitments count as they are amortized.
    CASE
      WHEN is_included OR line_type IN ('Tax', 'SavingsPlanNegation', 'SavingsPlanUpfrontFee') THEN NULL
      WHEN meter = 'EBSOptimized' OR (line_type IN ('Fee', 'Refund') AND meter IN ('HeavyUsage', 'EC2SP')) THEN NULL
      ELSE source
    END AS left_out
  FROM (
    SELECT
      *,
      coalesce(strpos(included, source) > 0, false) AS is_included,
      line_type IN ('Usage', 'DiscountedUsage', 'SavingsPlanCoveredUsage') AS is_usage,
      coalesce(product_code, 'AmazonEC2') = 'AmazonEC2' AS is_ec2,
      line_type = 'Refund' OR (line_type = 'Credit' AND bill_type = 'Refund') AS is_refund,
      CASE WHEN coalesce(sp_net_recurring, sp_net_upfront) IS NOT NULL THEN
        (coalesce(sp_net_recurring, sp_recurring, 0) + coalesce(sp_net_upfront, sp_upfront, 0))
        / nullif(coalesce(sp_recurring, 0) + coalesce(sp_upfront, 0), 0) END AS sp_net_share
    FROM (
      SELECT
        *,
        -- What a policy's `include` calls it. Trainium and Inferentia that it includes are `is_gpu`.
        CASE
          WHEN is_gpu THEN NULL
          -- A training plan's fee does not say which of the two it serves.
          WHEN is_sagemaker THEN CASE WHEN usage_type LIKE '%Cluster%'
            OR (meter = 'TrainingPlanUpfrontFee' AND included LIKE '%hyperpod%') THEN 'hyperpod' ELSE 'sagemaker' END
          WHEN is_neuron THEN 'neuron'
          WHEN is_hosted THEN 'hosted-models'
        END AS source
      FROM bill
      -- Split cost rows divide a cost that the instance's own row keeps in full.
      WHERE parent_resource IS NULL
    ) AS sourced
  ) AS whole_rows
) AS classified
