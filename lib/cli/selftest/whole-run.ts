// Takes the sample month through the real state machine, and judges what it leaves.

import { DescribeExecutionCommand, SFNClient, StartExecutionCommand, StopExecutionCommand } from "@aws-sdk/client-sfn";
import { type Check, ok, problem, REPORT_IT } from "../../checks/check.js";
import { chargesCheck } from "../../checks/probes/twins.js";
import { SAMPLE_CLOSES_AT, SAMPLE_MONTH } from "../../checks/sample.js";
import { MINUTE } from "../../core/time.js";
import { verify } from "../../pipeline/inspect/verify.js";
import { storedDocuments } from "../../store/documents.js";
import { getFile } from "../../store/files.js";
import { openMonth } from "../../store/months.js";
import { failureIn, functionError, MARK, type Session, waitFor } from "./session.js";

const RUN_MINUTES = 15;

export async function checkWholeRun(session: Session): Promise<Check[]> {
  await execute(session);
  const { scratch } = session;
  const run = await openMonth(scratch, SAMPLE_MONTH);
  const { status, teams, findings } = run.statement;
  const pdf = (await storedDocuments(scratch, run))?.finance.pdf;
  const faults = [
    ...findings.flatMap(({ blocksClose, message }) => (blocksClose ? [message] : [])),
    ...(await verify(scratch, SAMPLE_MONTH)).problems.map(({ message }) => message),
  ];
  if (status !== "closed" || !pdf || faults.length > 0) {
    return [
      problem("run", [`The sample month is ${status}, with ${pdf ? "a" : "no"} PDF.`, ...faults].join(" "), REPORT_IT),
    ];
  }
  const size = Math.round((await getFile(scratch, pdf)).length / 1000);
  return [
    ok("run", `The state machine caught a Superseded, closed the sample month and wrote its PDF of ${size} KB.`),
    chargesCheck(
      "statement",
      "The sample's statement",
      teams.map(({ name, total }) => [name, total]),
      REPORT_IT,
    ),
  ];
}

async function execute({ deployment, resources, token, toStop }: Session): Promise<void> {
  const client = new SFNClient({ region: deployment.region, maxAttempts: 5 });
  const input = JSON.stringify({ ...MARK, statements: true, asOf: SAMPLE_CLOSES_AT });
  const request = { stateMachineArn: resources.stateMachine, name: `selftest-${token}`, input };
  const { executionArn } = await client.send(new StartExecutionCommand(request));
  const stop = (): Promise<unknown> => client.send(new StopExecutionCommand({ executionArn }));
  toStop.add(stop);
  const ended = await waitFor(RUN_MINUTES * MINUTE, async () => {
    const execution = await client.send(new DescribeExecutionCommand({ executionArn }));
    return execution.status === "RUNNING" ? undefined : execution;
  });
  const place = `The execution ${request.name}`;
  if (!ended) throw failureIn(place, `it had not ended after ${RUN_MINUTES} minutes.`);
  toStop.delete(stop);
  if (ended.status !== "SUCCEEDED") throw failureIn(place, `${ended.status} ${ended.error}: ${ended.cause}`);
  const failure = functionError.safeParse(JSON.parse(ended.output ?? "null")).data;
  if (failure) throw failureIn(`${place} failed`, failure.errorMessage);
}
