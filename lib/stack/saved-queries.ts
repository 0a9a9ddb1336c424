import { NEURON_FAMILY } from "../core/catalog.js";

const THIS_MONTH = "month = date_format(current_date, '%Y-%m')  -- or a month such as '2026-10'";
const IS_NEURON = `regexp_extract(instance_type, '^(ml[.])?${NEURON_FAMILY.source.slice(1)}') <> ''`;
const GPU_HOURS = `round(sum(CASE WHEN ${IS_NEURON} THEN 0 ELSE gpu_seconds END) / 3600, 1) AS gpu_hours`;
const NEURON_HOURS = `round(sum(CASE WHEN ${IS_NEURON} THEN gpu_seconds ELSE 0 END) / 3600, 1) AS neuron_hours`;
const UTILIZATION =
  "sum(utilization * gpu_seconds) / nullif(sum(CASE WHEN utilization IS NOT NULL THEN gpu_seconds END), 0)";

/** Each key is part of a logical id. */
export const SAVED_QUERIES = {
  CostByTeam: {
    name: "Cost by team and month",
    description: "The totals of every statement, before rounding to cents.",
    sql: `SELECT month, team, sum(cost) AS cost
FROM ledger
GROUP BY 1, 2
ORDER BY 1 DESC, 3 DESC`,
  },
  CostByKind: {
    name: "Cost by team and kind",
    description: "What each team's charge is made of: held GPUs, idle, storage and so on.",
    sql: `SELECT team, kind, sum(cost) AS cost
FROM ledger
WHERE ${THIS_MONTH}
GROUP BY 1, 2
ORDER BY 1, 3 DESC`,
  },
  Workloads: {
    name: "Costliest workloads",
    description: "Cost, GPU-hours and utilization. Utilization is empty where there is no reading.",
    sql: `SELECT team, cluster, namespace, coalesce(workload, pod) AS workload, sum(cost) AS cost, ${GPU_HOURS},
  round(${UTILIZATION}, 2) AS utilization,
  ${NEURON_HOURS}
FROM ledger
WHERE kind = 'gpu' AND ${THIS_MONTH}
GROUP BY 1, 2, 3, 4
ORDER BY 5 DESC
LIMIT 100`,
  },
  Outcomes: {
    name: "Cost by team, user and outcome",
    description: "A pod's last outcome in the month stands for all its hours. It is empty where no line has one.",
    sql: `SELECT team, "user", outcome, sum(cost) AS cost
FROM (
  SELECT team, "user", cost,
    max_by(outcome, CASE WHEN outcome IS NOT NULL THEN hour END) OVER (PARTITION BY cluster, namespace, pod, pod_uid) AS outcome
  FROM ledger
  WHERE pod IS NOT NULL AND ${THIS_MONTH}
)
GROUP BY 1, 2, 3
ORDER BY 4 DESC`,
  },
  IdleByPool: {
    name: "Idle cost by pool and day",
    description: "GPUs that were billed and that nobody held.",
    sql: `SELECT CAST(hour AS date) AS day, cluster, pool, sum(cost) AS cost, ${GPU_HOURS},
  ${NEURON_HOURS}
FROM ledger
WHERE kind = 'idle' AND pool IS NOT NULL AND ${THIS_MONTH}
GROUP BY 1, 2, 3
ORDER BY 1 DESC, 4 DESC`,
  },
  Rates: {
    name: "Rate by instance type and purchase option",
    description: "Net dollars per GPU-hour, or per Neuron device-hour, beside the public price.",
    sql: `SELECT instance_type, purchase_option, ${GPU_HOURS},
  round(CAST(sum(cost) AS double) * 3600 / sum(gpu_seconds), 4) AS rate,
  round(CAST(sum(list_cost) AS double) * 3600 / sum(gpu_seconds), 4) AS list_rate,
  ${NEURON_HOURS}
FROM ledger
WHERE instance_type IS NOT NULL AND ${THIS_MONTH}
GROUP BY 1, 2
HAVING sum(gpu_seconds) > 0
ORDER BY 3 DESC`,
  },
  Unowned: {
    name: "Cost that lacks an owner",
    description: "Pods with no team, hours with no exports, and instances outside any cluster.",
    sql: `SELECT kind, account, cluster, coalesce(namespace, resource_id) AS subject, sum(cost) AS cost
FROM ledger
WHERE (owner_source = 'namespace' OR kind IN ('unobserved', 'outside')) AND ${THIS_MONTH}
GROUP BY 1, 2, 3, 4
ORDER BY 5 DESC
LIMIT 100`,
  },
};
