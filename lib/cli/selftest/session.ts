// What the parts of one self-test share: the scratch prefix, which it holds alone, and the stack's functions.

import { setTimeout as sleep } from "node:timers/promises";
import { InvokeCommand, LambdaClient } from "@aws-sdk/client-lambda";
import * as z from "zod";
import { S3Store, s3Client } from "../../adapters/aws/s3-store.js";
import { clock } from "../../adapters/clock.js";
import { tellUser } from "../../adapters/command-line.js";
import { REPORT_IT, ROLE_DENIED, tellsOfDenial } from "../../checks/check.js";
import { resourcesOf } from "../../checks/sample.js";
import { InputError, messageOf, Refusal } from "../../core/errors.js";
import { formatMinute, type Instant, MINUTE } from "../../core/time.js";
import { newToken } from "../../pipeline/reconcile/reconcile.js";
import type { Deployment, Resources } from "../../store/deployment.js";
import { Format } from "../../store/files.js";
import { SELFTEST_LOCK_KEY, SELFTEST_PREFIX } from "../../store/layout.js";
import { keysUnder, type ObjectStore, replace } from "../../store/object-store.js";

/** Longer than all of a self-test's waits together. */
const LOCK_SECONDS = 45 * MINUTE;
const LOCK = new Format(z.object({ token: z.string(), until: z.number() }), { format: 1, mend: "Delete it." });
const POLL_MILLISECONDS = 2000;
/** A shell's exit code for Ctrl-C. */
const INTERRUPTED = 130;

/** Marks an event or an execution as a self-test's. */
export const MARK = { selftest: true };

export interface Session {
  /** The deployment's bucket, which is only read. */
  readonly store: ObjectStore;
  readonly scratch: ObjectStore;
  readonly deployment: Deployment;
  readonly resources: Resources;
  readonly asOf: Instant;
  /** Tells this self-test from every other. */
  readonly token: string;
  /** Stops what would go on writing after the self-test has ended. */
  readonly toStop: Set<() => Promise<unknown>>;
}

/** Empties the scratch prefix before `work`, and after it or Ctrl-C. */
export async function inSession<T>(
  { store, deployment, asOf }: Pick<Session, "store" | "deployment" | "asOf">,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const resources = resourcesOf(deployment);
  const scratch = new S3Store(store.locate(SELFTEST_PREFIX), s3Client(deployment.region));
  const token = newToken();
  const held = await LOCK.find(scratch, SELFTEST_LOCK_KEY);
  const isFree = (held?.value.until ?? 0) <= clock();
  const lock = LOCK.encode({ token, until: clock() + LOCK_SECONDS });
  if (!isFree || !(await replace(scratch, SELFTEST_LOCK_KEY, lock, held?.etag ?? null))) {
    const until = isFree ? "" : `, or after ${formatMinute(held?.value.until ?? 0)}`;
    throw new Refusal(
      `Another self-test is running. Try again when it has ended${until}.\n` +
        `If it was killed, give its run five minutes to end, and delete ${scratch.locate(SELFTEST_LOCK_KEY)}.`,
    );
  }
  const empty = async (): Promise<void> =>
    scratch.delete((await keysUnder(scratch, "")).filter((key) => key !== SELFTEST_LOCK_KEY));
  const session: Session = { store, scratch, deployment, resources, asOf, token, toStop: new Set() };
  const cleanUp = async (): Promise<void> => {
    try {
      for (const stop of session.toStop) await stop();
      await empty();
      await scratch.delete([SELFTEST_LOCK_KEY]);
    } catch (error) {
      tellUser(`warning: ${scratch.locate("")} was not emptied, and will expire within two days: ${messageOf(error)}`);
    }
  };
  const onInterrupt = (): void => void cleanUp().then(() => process.exit(INTERRUPTED));
  process.once("SIGINT", onInterrupt);
  try {
    await empty();
    return await work(session);
  } finally {
    process.off("SIGINT", onInterrupt);
    await cleanUp();
  }
}

/** A function's error, as Lambda gives it. */
export const functionError = z.object({ errorMessage: z.string() });

/** @param failure What a function or a run said. */
export function failureIn(place: string, failure: string): InputError {
  if (tellsOfDenial(failure)) return new InputError(place, failure, ROLE_DENIED);
  return new InputError(place, failure, `The stack's log group has more, under "selftest": true. ${REPORT_IT}`);
}

/** Calls a function of the stack on the scratch prefix. */
export async function invoke<T>(
  { deployment: { region }, resources }: Session,
  entry: keyof Resources["functions"],
  event: object,
  result: z.ZodType<T>,
): Promise<T> {
  const request = { FunctionName: resources.functions[entry], Payload: JSON.stringify({ ...event, input: MARK }) };
  const { Payload } = await new LambdaClient({ region, maxAttempts: 5 }).send(new InvokeCommand(request));
  const reply: unknown = JSON.parse(Payload?.transformToString() ?? "null");
  const failure = functionError.safeParse(reply).data;
  if (failure) throw failureIn(`The function ${entry} failed`, failure.errorMessage);
  return result.parse(reply);
}

/** Asks until there is an answer. Undefined if the time runs out first. */
export async function waitFor<T>(seconds: number, ask: () => Promise<T | undefined>): Promise<T | undefined> {
  for (const deadline = clock() + seconds; ; await sleep(POLL_MILLISECONDS)) {
    const answer = await ask();
    if (answer !== undefined || clock() >= deadline) return answer;
  }
}
