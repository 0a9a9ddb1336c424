import { Duration, Stack } from "aws-cdk-lib";
import { ComparisonOperator, TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { FilterPattern, MetricFilter } from "aws-cdk-lib/aws-logs";
import { Schedule, ScheduleExpression, ScheduleTargetInput } from "aws-cdk-lib/aws-scheduler";
import { LambdaInvoke } from "aws-cdk-lib/aws-scheduler-targets";
import { Construct } from "constructs";
import { EXPORTS_PREFIX, WATCH_SENT_PREFIX, WATCH_STATE_KEY } from "../store/layout.js";
import { acknowledge } from "./acknowledge.js";
import type { Alarms } from "./alarms.js";
import { type FunctionHost, LedgerFunction } from "./ledger-function.js";
import { RUN_PREFIXES } from "./stages.js";
import type { Topics } from "./topics.js";

/** Late enough for the collectors to have written the hour that has just ended. */
const MINUTE_OF_HOUR = "20";
const RETRIES = 2;
const MISSING_HOURS = 3;

export interface WatchProps {
  readonly name: string;
  readonly host: FunctionHost;
  readonly topics: Topics;
  readonly alarms: Alarms;
}

/** The hourly watch. It takes rates from the stored ledger, so it can reach neither the report nor the statements. */
export class Watch extends Construct {
  readonly function: LedgerFunction;

  constructor(scope: Construct, id: string, { name, host, topics, alarms }: WatchProps) {
    super(scope, id);
    this.function = new LedgerFunction(this, "watch", {
      host,
      description: "Reads the new hours of the exports, and sends the alerts that are due",
      large: true,
      access: {
        read: [...RUN_PREFIXES, EXPORTS_PREFIX, WATCH_STATE_KEY],
        write: [WATCH_STATE_KEY],
        delete: [`${WATCH_SENT_PREFIX}*`],
      },
    });
    const { lambda, role } = this.function;
    topics.allowDelivery(role, "alerts");
    topics.allowChat(role);

    // A run that has waited for an hour is no use: the next one does its work.
    const maxEventAge = Duration.hours(1);
    lambda.configureAsyncInvoke({ retryAttempts: RETRIES, maxEventAge });
    const conditions = { StringEquals: { "aws:SourceAccount": Stack.of(this).account } };
    const scheduler = new Role(this, "Scheduler", {
      assumedBy: new ServicePrincipal("scheduler.amazonaws.com", { conditions }),
    });
    acknowledge(scheduler, "IAM5", "The wildcard stands for the versions of the one function.");
    const input = ScheduleTargetInput.fromObject({});
    const target = new LambdaInvoke(lambda, { input, maxEventAge, role: scheduler });
    new Schedule(this, "Hourly", { schedule: ScheduleExpression.cron({ minute: MINUTE_OF_HOUR }), target });

    const period = Duration.hours(1);
    const logs = `The log group ${host.logs.logGroupName} has the cause, under "stage": "watch".`;
    alarms.add("WatchFailed", {
      headline: "the hourly watch failed, so no alerts go out",
      mend: `${logs} Once it is mended, the next run catches up.`,
      metric: lambda.metricErrors({ period }),
      threshold: 1 + RETRIES,
    });
    const finished = new MetricFilter(this, "Finished", {
      logGroup: host.logs,
      filterPattern: FilterPattern.numberValue("$.watchesFinished", ">", 0),
      metricNamespace: name,
      metricName: "WatchesFinished",
    });
    alarms.add("WatchMissing", {
      headline: `no watch has finished for ${MISSING_HOURS} hours, so no alerts go out`,
      mend: `Check that the hourly schedule is enabled in EventBridge Scheduler. If it is: ${logs} A new stack shows this until it has run.`,
      metric: finished.metric({ statistic: "Sum", period }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: MISSING_HOURS,
      treatMissingData: TreatMissingData.BREACHING,
    });
  }
}
