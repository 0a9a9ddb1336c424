import { Choice, Condition, Map as ForEach, JsonPath, Parallel, Pass } from "aws-cdk-lib/aws-stepfunctions";
import type { Construct } from "constructs";
import { FUNCTIONS_AT_ONCE } from "../config/settings.js";
import type { LedgerFunction } from "./ledger-function.js";
import { type TaskProps, task } from "./task.js";

/**
 * A step whose function may need a month's documents. For as long as it answers with tasks, they are run side by side,
 * and it is called again. Its one branch lets a catcher treat all of that as one state.
 */
export function documentingTask(
  scope: Construct,
  name: string,
  props: Omit<TaskProps, "resultPath"> & { readonly document: LedgerFunction },
): Parallel {
  const call = task(scope, name, { ...props, resultPath: "$.answer" });
  const write = task(scope, `${name}: write a part`, {
    calls: props.document,
    payload: { task: JsonPath.objectAt("$") },
  });
  const writeAll = new ForEach(scope, `${name}: each part of the documents`, {
    itemsPath: "$.answer.tasks",
    maxConcurrency: FUNCTIONS_AT_ONCE,
    resultPath: JsonPath.DISCARD,
  }).itemProcessor(write);
  const next = new Choice(scope, `${name}: documents first?`)
    .when(Condition.isPresent("$.answer.tasks"), writeAll.next(call))
    .otherwise(new Pass(scope, `${name}: done`));
  return new Parallel(scope, `${name}, with its documents`, { resultPath: JsonPath.DISCARD }).branch(call.next(next));
}
