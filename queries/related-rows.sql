-- Storage, data transfer and cluster fees that may belong to the GPU platform, with hours folded as in gpu-rows.sql.
-- Which clusters have GPUs is known only from the exports, so the rows of the others are dropped afterwards.
SELECT
  substr(usage_hour, 1, 10) AS day,
  kind, invoice_id, account, region, resource, usage_type, team_tag, cluster_tag, claim_namespace, storage_tag,
  span_hours, cost, billed, list, amount,
  sum(CAST(power(2, CAST(substr(usage_hour, 12, 2) AS integer)) AS bigint)) AS hours
FROM (
  SELECT
    usage_hour, coalesce(related, 'storage') AS kind, invoice_id, account, region, resource, usage_type, team_tag,
    cluster_tag, claim_namespace, storage_tag, span_hours,
    sum(cost) AS cost, sum(billed) AS billed, sum(list) AS list, sum(amount) AS amount
  FROM costs
  WHERE in_scope AND role = 'none' AND line_type = 'Usage' AND cost <> 0 AND (
    related = 'overhead'
    OR (storage_tag IS NOT NULL AND coalesce(resource, '') NOT LIKE 'i-%')
    OR (related = 'storage' AND cluster_tag IS NOT NULL AND coalesce(resource, '') NOT LIKE 'i-%')
    OR (related IS NOT NULL AND resource IN (
      SELECT resource FROM costs WHERE in_scope AND role = 'instance' AND resource IS NOT NULL)))
  GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
) AS hourly
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
ORDER BY 1
