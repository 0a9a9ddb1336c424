-- The hours in which each instance is billed on the first and last days of a month, folded as in gpu-rows.sql. A Node
-- object can outlive its instance, and so be listed in a month that does not bill it.
SELECT substr(usage_hour, 1, 10) AS day, resource,
  sum(CAST(power(2, CAST(substr(usage_hour, 12, 2) AS integer)) AS bigint)) AS hours
FROM (
  SELECT DISTINCT usage_hour, resource
  FROM costs
  WHERE in_scope AND role = 'instance' AND resource LIKE 'i-%'
    AND (substr(usage_hour, 9, 2) = '01' OR substr(usage_hour, 9, 2) >= '28')
) AS hourly
GROUP BY 1, 2
ORDER BY 1, 2
