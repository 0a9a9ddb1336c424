import { SingleBar } from "cli-progress";

const BAR_AFTER_MS = 700;

/** It is drawn only when stderr is a terminal, and the work takes a while. */
export function progressBar(label: string, steps: number): { step(): void; stop(): void } {
  const bar = new SingleBar({
    format: `${label} {bar} {value}/{total}, {eta_formatted} left`,
    stream: process.stderr,
    clearOnComplete: true,
    barCompleteChar: "█",
    barIncompleteChar: "░",
  });
  let done = 0;
  const timer = process.stderr.isTTY ? setTimeout(() => bar.start(steps, done), BAR_AFTER_MS) : undefined;
  return {
    step: () => bar.update(++done),
    stop() {
      clearTimeout(timer);
      bar.stop();
    },
  };
}
