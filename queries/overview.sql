-- The month at a glance: what is needed to refuse an unfit report, spread discounts, bridge to the invoices and
-- check the days' sums. Its size depends on accounts and usage types, not on resources.
SELECT
  in_scope, account, currency, invoice_id, role, purchase_option, usage_type, day, line_type, left_out, fee_hour,
  fee_seconds, hyperpod,
  sum(cost) AS cost,
  sum(billed) AS billed,
  sum(unblended) AS unblended,
  sum(amortized) AS amortized,
  sum(committed) AS committed,
  sum(CASE WHEN fee_hour IS NULL THEN 0 ELSE amount END) AS fee_quantity,
  count(*) AS row_count,
  sum(CASE WHEN has_net THEN 1 ELSE 0 END) AS net_rows,
  sum(CASE WHEN resource IS NULL THEN 1 ELSE 0 END) AS anonymous_rows,
  sum(CASE WHEN span_seconds > 3600 THEN 1 ELSE 0 END) AS coarse_rows,
  sum(CASE WHEN span_seconds > 86400 THEN 1 ELSE 0 END) AS monthly_rows,
  sum(CASE WHEN invoice_id IS NULL AND coalesce(bill_type, 'Anniversary') = 'Anniversary' THEN 1 ELSE 0 END) AS open_rows,
  max(usage_hour) AS last_hour,
  max(CASE WHEN is_usage AND span_seconds <= 3600 THEN usage_hour END) AS last_used_hour,
  max(CASE WHEN span_hours > 1 AND role IN ('instance', 'cpu-instance') THEN usage_end END) AS daily_until
FROM (
  SELECT
    in_scope, account, currency, invoice_id, role, purchase_option, bill_type, resource, span_seconds, usage_hour,
    cost, billed, unblended, amortized, committed, amount, has_net, line_type, left_out, is_usage, span_hours, usage_end,
    CASE WHEN role = 'instance' AND source = 'hyperpod' THEN resource END AS hyperpod,
    CASE WHEN role NOT IN ('none', 'cpu-instance', 'tax')
      OR (related IS NOT NULL AND line_type NOT IN ('Credit', 'Refund', 'Tax')) THEN usage_type END AS usage_type,
    CASE WHEN role IN ('instance', 'late', 'unused', 'commitment', 'other', 'credit', 'discount', 'hosted')
      THEN substr(usage_hour, 1, 10) END AS day,
    -- Commitments are billed ahead, so their fees are kept apart by the time that they pay for.
    CASE WHEN role IN ('commitment', 'compute-plan') AND line_type LIKE '%Fee' THEN usage_hour END AS fee_hour,
    CASE WHEN role IN ('commitment', 'compute-plan') AND line_type LIKE '%Fee' THEN span_seconds END AS fee_seconds
  FROM costs
) AS kept
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
