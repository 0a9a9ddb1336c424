// Decides whether what runs by itself does: the schedules, the hourly watch, and the alarms about them.

import { CloudWatchClient, DescribeAlarmsCommand } from "@aws-sdk/client-cloudwatch";
import { GetScheduleCommand, ResourceNotFoundException, SchedulerClient } from "@aws-sdk/client-scheduler";
import { type Check, ok, problem, warning } from "../../checks/check.js";
import { mapLimited } from "../../core/collections.js";
import { formatMinute, HOUR, type Instant } from "../../core/time.js";
import { WATCH_STATE_KEY } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import { WATCH_STATE } from "../../store/schemas/watch.js";

const WATCH_OVERDUE_SECONDS = 3 * HOUR;
const DELETED = "It was deleted outside CloudFormation. Create it again as the stack's template has it.";

/** @param deployedAt The latest deploy, from which a first watch is awaited. */
export async function checkWatch(store: ObjectStore, asOf: Instant, deployedAt: Instant): Promise<Check[]> {
  const last = (await WATCH_STATE.find(store, WATCH_STATE_KEY))?.value.asOf;
  if (last !== undefined && last > asOf + HOUR) {
    const mend = `If that was a mistake, delete ${store.locate(WATCH_STATE_KEY)}.`;
    return [warning("watch", `A watch was run as of ${formatMinute(last)}, so none judges before then.`, mend)];
  }
  if (asOf - (last ?? deployedAt) > WATCH_OVERDUE_SECONDS) {
    const since = last === undefined ? `the deploy at ${formatMinute(deployedAt)}` : formatMinute(last);
    const mend = 'Run `gpuledger selftest`, or read the stack\'s log group under "stage": "watch".';
    return [problem("watch", `No watch has finished since ${since}, so no alerts go out.`, mend)];
  }
  if (last === undefined) return [warning("watch", "No watch has finished yet.", "It runs at twenty past each hour.")];
  return [ok("watch", `The latest watch ran at ${formatMinute(last)}.`)];
}

export async function checkSchedules(region: string, names: readonly string[]): Promise<Check[]> {
  const scheduler = new SchedulerClient({ region });
  const faults = await mapLimited(names, 2, async (Name) => {
    const schedule = await scheduler.send(new GetScheduleCommand({ Name })).catch((error: unknown) => {
      if (!(error instanceof ResourceNotFoundException)) throw error;
    });
    if (!schedule) return [problem("schedules", `The schedule ${Name} is gone.`, DELETED)];
    const mend = "Enable it in the console of EventBridge Scheduler. Deploying again does not.";
    return schedule.State === "ENABLED" ? [] : [problem("schedules", `The schedule ${Name} is disabled.`, mend)];
  });
  return faults.flat().length > 0 ? faults.flat() : [ok("schedules", `All ${names.length} schedules are enabled.`)];
}

export async function checkAlarms(region: string, names: string[]): Promise<Check[]> {
  const request = new DescribeAlarmsCommand({ AlarmNames: names });
  const { MetricAlarms: alarms = [] } = await new CloudWatchClient({ region }).send(request);
  const faults = names.flatMap((name) => {
    const alarm = alarms.find(({ AlarmName }) => AlarmName === name);
    if (!alarm) return [problem("alarms", `The alarm ${name} is gone.`, DELETED)];
    if (alarm.StateValue === "ALARM") {
      const [headline, ...mend] = (alarm.AlarmDescription ?? "").split("\n");
      return [problem("alarms", `${headline} (the alarm ${name}).`, mend.join(" "))];
    }
    const enable = `If that is not meant: aws cloudwatch enable-alarm-actions --region ${region} --alarm-names ${name}`;
    return alarm.ActionsEnabled ? [] : [warning("alarms", `The alarm ${name} would tell nobody.`, enable)];
  });
  const undecided = alarms.filter(({ StateValue }) => StateValue === "INSUFFICIENT_DATA").length;
  const waiting = undecided > 0 ? ` Still warming up, and so silent: ${undecided}.` : "";
  return faults.length > 0 ? faults : [ok("alarms", `None of the ${names.length} alarms has gone off.${waiting}`)];
}
