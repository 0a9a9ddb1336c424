import { Duration, Stack } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import {
  type CronOptionsWithTimezone,
  Schedule,
  ScheduleExpression,
  ScheduleTargetInput,
} from "aws-cdk-lib/aws-scheduler";
import { LambdaInvoke } from "aws-cdk-lib/aws-scheduler-targets";
import type { Construct } from "constructs";
import { acknowledge } from "./acknowledge.js";
import type { LedgerFunction } from "./ledger-function.js";

/** A call that has waited for an hour is no use: the next one does its work. */
export const MAX_EVENT_AGE = Duration.hours(1);

export interface FunctionScheduleProps {
  readonly calls: LedgerFunction;
  readonly when: CronOptionsWithTimezone;
  readonly input: object;
}

/** Adds a schedule to the scope, and a role that may call this one function. */
export function scheduleFunction(
  scope: Construct,
  id: string,
  { calls, when, input }: FunctionScheduleProps,
): Schedule {
  const conditions = { StringEquals: { "aws:SourceAccount": Stack.of(scope).account } };
  const role = new Role(scope, "Scheduler", {
    assumedBy: new ServicePrincipal("scheduler.amazonaws.com", { conditions }),
  });
  acknowledge(role, "IAM5", "The wildcard stands for the versions of the one function.");
  const settings = { input: ScheduleTargetInput.fromObject(input), maxEventAge: MAX_EVENT_AGE, role };
  const target = new LambdaInvoke(calls.lambda, settings);
  return new Schedule(scope, id, { schedule: ScheduleExpression.cron(when), target });
}
