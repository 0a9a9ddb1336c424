import { Duration } from "aws-cdk-lib";
import type { IGrantable } from "aws-cdk-lib/aws-iam";
import {
  Choice,
  Condition,
  DefinitionBody,
  Fail,
  JsonPath,
  StateMachine,
  Wait,
  WaitTime,
} from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import { ACTIONS_PREFIX } from "../../store/layout.js";
import { type Alarms, failuresOf } from "../alarms.js";
import { allow } from "../allow.js";
import { documentingTask } from "../documenting-task.js";
import type { LedgerBucket } from "../ledger-bucket.js";
import type { Stages } from "../stages.js";
import { acknowledgeMachine, task } from "../task.js";

/** A member's close that takes longer is taken up by the hub's next daily run. */
const MEMBER_CLOSE_TIME = Duration.minutes(3);

export interface CloseMachineProps {
  readonly bucket: LedgerBucket;
  readonly stages: Stages;
  readonly alarms: Alarms;
  readonly isHub: boolean;
}

/**
 * Closes a month as it was previewed in the portal, and sends what is then due. Its input is the portal's request. A
 * hub's also takes `{"afterCloseOf": "eu"}`, to add up a month that a member is closing.
 *
 * It is apart from the daily one, so that a portal can start no reconcile and choose no clock, and so that a close
 * does not pass for a daily run with `doctor` or the alarms.
 */
export class CloseMachine extends Construct {
  readonly stateMachine: StateMachine;

  constructor(scope: Construct, id: string, { bucket, stages, alarms, isHub }: CloseMachineProps) {
    super(scope, id);
    const { document } = stages;
    const request = JsonPath.executionInput;
    const close = documentingTask(this, "Close", { calls: stages.conclude, document, payload: { request } });
    const recordFailure = task(this, "Record the failure", {
      calls: stages.conclude,
      payload: { request, error: JsonPath.objectAt("$.error") },
    });
    const failed = new Fail(this, "Failed", { error: "CloseFailed", cause: "The step Close has the cause." });
    const publish = documentingTask(this, "Publish", { calls: stages.publish, document, payload: {} });
    close.addCatch(recordFailure.next(failed), { resultPath: "$.error" }).next(publish);
    bucket.allow(stages.conclude.role, { read: [ACTIONS_PREFIX], write: [ACTIONS_PREFIX] });

    const afterMember = () => new Wait(this, "Let the member close", { time: WaitTime.duration(MEMBER_CLOSE_TIME) });
    const start = isHub
      ? new Choice(this, "Whose month?")
          .when(Condition.isPresent("$.afterCloseOf"), afterMember().next(publish))
          .otherwise(close)
      : close;
    this.stateMachine = new StateMachine(this, "StateMachine", {
      definitionBody: DefinitionBody.fromChainable(start),
      timeout: Duration.hours(3),
    });
    acknowledgeMachine(this.stateMachine);

    alarms.add("CloseFailed", {
      headline: "a close from the portal failed, or its mail did",
      mend:
        `The state machine ${this.stateMachine.stateMachineName} has the cause. ` +
        "If the month is closed, the next daily run finishes it. If not, mend the cause and close it again.",
      metric: failuresOf(this.stateMachine),
    });
  }

  allowStarting(grantee: IGrantable): void {
    allow(grantee, ["states:StartExecution"], [this.stateMachine.stateMachineArn]);
  }
}
