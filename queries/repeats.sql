-- Usage that two files both bill in full: two copies or two versions of the report are being read.
-- Rows have no key to compare instead, since line item ids repeat within a report and change between versions.
-- An instance cannot run for twice its row's time. Any other row counts only if it is the same in two reports, because
-- two chunks of one report may well hold equal rows.
SELECT coalesce(resource, usage_type) AS resource, usage_hour, min(file) AS first_file, max(file) AS second_file
FROM costs
WHERE in_scope AND role IN ('instance', 'hosted')
GROUP BY resource, usage_hour, usage_type, line_type, account,
  CASE WHEN resource LIKE 'i-%' THEN NULL ELSE amount END, CASE WHEN resource LIKE 'i-%' THEN NULL ELSE cost END
HAVING CASE WHEN resource LIKE 'i-%' THEN min(file) <> max(file) AND sum(amount) > 19000000000 * max(span_hours)
  ELSE regexp_replace(min(file), '-[0-9]+[.][a-z.]+$', '') <> regexp_replace(max(file), '-[0-9]+[.][a-z.]+$', '') END
ORDER BY 1, 2, 3, 4
LIMIT 1
