import { Duration } from "aws-cdk-lib";
import { Schedule, ScheduleExpression, ScheduleTargetInput } from "aws-cdk-lib/aws-scheduler";
import { StepFunctionsStartExecution } from "aws-cdk-lib/aws-scheduler-targets";
import {
  Choice,
  Condition,
  DefinitionBody,
  Map as ForEach,
  type IChainable,
  JsonPath,
  Pass,
  StateMachine,
  Wait,
  WaitTime,
} from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import { FUNCTIONS_AT_ONCE } from "../config/settings.js";
import { documentingTask } from "./documenting-task.js";
import type { LedgerFunction } from "./ledger-function.js";
import type { Stages } from "./stages.js";
import { acknowledgeMachine, task } from "./task.js";

const ATTEMPTS = 4;

const { numberAt, objectAt, stringAt } = JsonPath;

export interface ReconcileMachineProps {
  readonly stages: Stages;
  readonly statementDay: number;
}

/**
 * Reconciles months in order and closes those that are due, then sends statements. Its input is `{}` for every month
 * that is open or revised, `{"month": "2026-10"}` for one, and has `"statements": true` to send them. A month that
 * fails holds up neither the others nor the mail.
 */
export class ReconcileMachine extends Construct {
  readonly stateMachine: StateMachine;
  readonly schedules: readonly Schedule[];

  constructor(scope: Construct, id: string, { stages, statementDay }: ReconcileMachineProps) {
    super(scope, id);
    const start = task(this, "Start", {
      calls: stages.start,
      payload: { startedAt: JsonPath.executionStartTime },
      resultPath: "$",
    });
    const months = new ForEach(this, "Each month", {
      itemsPath: "$.months",
      maxConcurrency: 1,
      resultPath: "$.outcomes",
    }).itemProcessor(this.#month(stages));
    const publish = documentingTask(this, "Publish", {
      calls: stages.publish,
      document: stages.document,
      payload: { asOf: numberAt("$.asOf"), statements: objectAt("$.statements"), outcomes: objectAt("$.outcomes") },
    });
    const finish = task(this, "Finish", {
      calls: stages.finish,
      payload: { state: objectAt("$"), execution: JsonPath.executionId },
      resultPath: "$",
    });
    start.addCatch(finish, { resultPath: "$.error" });
    publish.addCatch(finish, { resultPath: "$.error" });

    this.stateMachine = new StateMachine(this, "StateMachine", {
      definitionBody: DefinitionBody.fromChainable(start.next(months).next(publish).next(finish)),
      timeout: Duration.hours(12),
    });
    acknowledgeMachine(this.stateMachine);

    this.schedules = [
      this.#schedule("Daily", { hour: "6" }, {}),
      this.#schedule("Statements", { hour: "8", day: String(statementDay) }, { statements: true }),
    ];
  }

  /** Ends with `{month, done}`, `{month, waiting}`, `{month, error}` or, where nothing has changed, `{month}`. */
  #month(stages: Stages): IChainable {
    const month = stringAt("$.month");
    const job = { month, asOf: numberAt("$.asOf"), requested: objectAt("$.requested") };
    const run = { run: objectAt("$.begun.run") };

    const begin = task(this, "Begin", {
      calls: stages.begin,
      payload: { ...job, attempt: numberAt("$.attempt"), execution: JsonPath.executionId },
      resultPath: "$.begun",
    });
    const scan = this.#eachDay("Scan", stages.scan, "$.begun.days");
    const plan = task(this, "Plan", { calls: stages.plan, payload: run, resultPath: "$.planned" });
    const allocate = this.#eachDay("Allocate", stages.allocate, "$.planned.days");
    const settle = task(this, "Settle", { calls: stages.settle, payload: { ...run, asOf: job.asOf } });
    const commit = task(this, "Commit", { calls: stages.commit, payload: run });
    const conclude = documentingTask(this, "Conclude", {
      calls: stages.conclude,
      document: stages.document,
      payload: job,
    });

    const unchanged = new Pass(this, "Month unchanged", { parameters: { month } });
    const done = new Pass(this, "Month done", { parameters: { month, done: true } });
    const waiting = new Pass(this, "Month left alone", { parameters: { month, waiting: stringAt("$.begun.waiting") } });
    const failed = new Pass(this, "Month failed", { parameters: { month, error: objectAt("$.error") } });
    const again = new Wait(this, "Let the other finish", { time: WaitTime.duration(Duration.minutes(1)) })
      .next(new Pass(this, "Next attempt", { parameters: { ...job, "attempt.$": "States.MathAdd($.attempt, 1)" } }))
      .next(begin);
    const superseded = new Choice(this, "Attempts left?")
      .when(Condition.numberLessThan("$.attempt", ATTEMPTS), again)
      .otherwise(failed);

    for (const state of [begin, scan, plan, allocate, settle, commit, conclude]) {
      state.addCatch(superseded, { errors: ["Superseded"], resultPath: "$.error" });
      state.addCatch(failed, { resultPath: "$.error" });
    }
    return begin.next(
      new Choice(this, "Has a run begun?")
        .when(Condition.isPresent("$.begun.waiting"), waiting)
        .when(Condition.isPresent("$.begun.unchanged"), unchanged)
        .otherwise(scan.next(plan).next(allocate).next(settle).next(commit).next(conclude).next(done)),
    );
  }

  #eachDay(name: string, calls: LedgerFunction, itemsPath: string): ForEach {
    return new ForEach(this, `${name} each day`, {
      itemsPath,
      itemSelector: { run: objectAt("$.begun.run"), day: stringAt("$$.Map.Item.Value") },
      maxConcurrency: FUNCTIONS_AT_ONCE,
      resultPath: JsonPath.DISCARD,
    }).itemProcessor(task(this, name, { calls, payload: { run: objectAt("$.run"), day: stringAt("$.day") } }));
  }

  #schedule(id: string, when: { hour: string; day?: string }, input: object): Schedule {
    return new Schedule(this, id, {
      schedule: ScheduleExpression.cron({ minute: "0", ...when }),
      target: new StepFunctionsStartExecution(this.stateMachine, { input: ScheduleTargetInput.fromObject(input) }),
    });
  }
}
