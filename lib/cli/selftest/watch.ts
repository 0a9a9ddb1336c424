// Tries the watch, the metric by which it is missed, and the way from an alarm to the function that tells of it.

import { CloudWatchClient, GetMetricStatisticsCommand, SetAlarmStateCommand } from "@aws-sdk/client-cloudwatch";
import * as z from "zod";
import { clock } from "../../adapters/clock.js";
import { type Check, examinePoint, ok, problem, REPORT_IT } from "../../checks/check.js";
import { SAMPLE_CLUSTER, SAMPLE_HOURS } from "../../checks/sample.js";
import { formatTime, HOUR, type Instant, MINUTE } from "../../core/time.js";
import { SELFTEST_WATCH_METRIC } from "../../store/deployment.js";
import { SELFTEST_ALARM_KEY, WATCH_STATE_KEY } from "../../store/layout.js";
import { WATCH_STATE } from "../../store/schemas/watch.js";
import { invoke, type Session, waitFor } from "./session.js";

const METRIC_MINUTES = 4;
const ALARM_MINUTES = 2;

export async function runWatch(session: Session): Promise<void> {
  const asOf = formatTime(Math.max(...SAMPLE_HOURS) + HOUR + 20 * MINUTE);
  await invoke(session, "watch", { asOf }, z.object({ outcome: z.literal("judged") }));
}

export async function checkWatchRun(session: Session): Promise<Check[]> {
  const started = clock();
  await runWatch(session);
  const { clusters } = await WATCH_STATE.read(session.scratch, WATCH_STATE_KEY);
  if (!clusters.some(({ name }) => name === SAMPLE_CLUSTER)) {
    return [problem("watch", "The watch ran, and found none of the sample's exports.", REPORT_IT)];
  }
  const metric = await examinePoint("watch-metric", () => checkMetric(session, started));
  return [ok("watch", "The watch read the sample's exports, judged them and stored its state."), ...metric];
}

async function checkMetric({ deployment: { region }, resources }: Session, since: Instant): Promise<Check[]> {
  const client = new CloudWatchClient({ region, maxAttempts: 5 });
  const request = new GetMetricStatisticsCommand({
    Namespace: resources.metricNamespace,
    MetricName: SELFTEST_WATCH_METRIC,
    // A minute to spare, for a clock that runs ahead.
    StartTime: new Date((since - MINUTE) * 1000),
    EndTime: new Date((since + HOUR) * 1000),
    Period: MINUTE,
    Statistics: ["Sum"],
  });
  const point = await waitFor(METRIC_MINUTES * MINUTE, async () => (await client.send(request)).Datapoints?.[0]);
  if (point) return [ok("watch-metric", "Its log line became a metric, as those that the alarms read must.")];
  const message = `No metric came of the watch's log line in ${METRIC_MINUTES} minutes, so two alarms cannot work.`;
  const mend = `Check that the log group has its metric filters, and that the watch's role may write to it. ${REPORT_IT}`;
  return [problem("watch-metric", message, mend)];
}

export async function checkAlarmRelay({ deployment: { region }, resources, scratch }: Session): Promise<Check[]> {
  const client = new CloudWatchClient({ region, maxAttempts: 5 });
  // An alarm acts only as its state changes, and goes back to OK by itself.
  for (const StateValue of ["OK", "ALARM"] as const) {
    const request = { AlarmName: resources.selfTestAlarm, StateValue, StateReason: "gpuledger selftest" };
    await client.send(new SetAlarmStateCommand(request));
  }
  if (await waitFor(ALARM_MINUTES * MINUTE, () => scratch.get(SELFTEST_ALARM_KEY))) {
    return [ok("alarm", "An alarm that was set off reached the function that tells the platform team.")];
  }
  const mend = `The history of the alarm ${resources.selfTestAlarm} says whether CloudWatch could call it. ${REPORT_IT}`;
  return [
    problem("alarm", `An alarm that was set off had not reached its function after ${ALARM_MINUTES} minutes.`, mend),
  ];
}
