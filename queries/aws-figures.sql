-- The GPU hours' cost as it is worked out here, beside AWS's own net amortized figure. Only the self-test asks this.
SELECT
  usage_type, reservation,
  aws_cost IS NOT NULL AS has_aws_cost,
  amortized > 0 AS is_amortized,
  sum(amount) AS amount,
  sum(cost + amortized) AS cost,
  sum(amortized) AS amortized,
  sum(aws_cost) AS aws_cost
FROM costs
WHERE in_scope AND role IN ('instance', 'late', 'unused')
GROUP BY 1, 2, 3, 4
