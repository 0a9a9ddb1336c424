// A large month's documents are too much for one function. It hands their tasks to the state machine, which runs them
// and then calls the function again.

import type { DocumentTask, TaskRunner } from "../../lib/pipeline/publish/document-tasks.js";

class TasksFirst extends Error {
  constructor(readonly tasks: readonly DocumentTask[]) {
    super("The state machine must run these tasks first.");
  }
}

/** @param work Is stopped where it needs tasks run, so it must be safe to run again from its start. */
export async function orTasksFirst<R extends object>(
  work: (runTasks: TaskRunner) => Promise<R>,
): Promise<R | { tasks: readonly DocumentTask[] }> {
  try {
    return await work((tasks) => Promise.reject(new TasksFirst(tasks)));
  } catch (error) {
    if (error instanceof TasksFirst) return { tasks: error.tasks };
    throw error;
  }
}
