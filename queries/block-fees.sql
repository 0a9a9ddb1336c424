-- The fees of Capacity Blocks and training plans, with their refunds and discount rows. They are paid at the purchase,
-- which can be months before they run, so this query is given earlier months too.
SELECT
  billing_month, usage_hour, role, account, region, usage_type, reservation, cost < 0 AS is_negative,
  sum(cost) AS cost,
  sum(CASE WHEN has_net THEN 1 ELSE 0 END) AS net_rows
FROM costs
WHERE role IN ('block-fee', 'discount')
  AND (usage_type LIKE '%CapacityBlockFee:%' OR usage_type LIKE '%TrainingPlanUpfrontFee:%')
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
ORDER BY 1, 2, 3, 4, 5, 6, 7, 8
