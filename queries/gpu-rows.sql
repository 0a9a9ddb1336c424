-- The accelerator cost of each resource and hour. The hours of a day with equal figures share one row, as bits of
-- `hours`, so a node that runs all day at one price is one row. The amounts are those of the `span_hours` that start at
-- each bit: a single hour, unless the report is daily.
SELECT
  substr(usage_hour, 1, 10) AS day,
  role, account, region, resource, usage_type, line_type, purchase_option, reservation, team_tag, cluster_tag,
  span_hours, model, unit, amount, cost, billed, list, amortized,
  sum(CAST(power(2, CAST(substr(usage_hour, 12, 2) AS integer)) AS bigint)) AS hours
FROM (
  SELECT
    usage_hour, role, account, region, resource, usage_type, line_type, purchase_option, reservation, team_tag,
    cluster_tag, span_hours, model, unit,
    sum(amount) AS amount, sum(cost) AS cost, sum(billed) AS billed, sum(list) AS list, sum(amortized) AS amortized
  FROM costs
  WHERE in_scope AND role IN ('instance', 'late', 'unused', 'commitment', 'other', 'credit', 'hosted')
  GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
) AS hourly
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19
ORDER BY 1
