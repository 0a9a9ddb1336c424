import { covers } from "../../collector/intervals.js";
import { DAY, HOUR, type Instant, type Interval, MINUTE, type Month, monthInterval, startOf } from "../../core/time.js";
import { type DemoHardware, type DemoNode, Scene, type Team } from "./scene.js";

export const MONTH = "2026-10";
/** The third quarter of a fiscal year that starts in February. Its first two months are a pilot, two days a week. */
export const QUARTER = "FY2027-Q3";
export const EARLIER_MONTHS = ["2026-08", "2026-09"] as const;
/** AWS revises this one after its close. */
export const RESTATED = EARLIER_MONTHS[1];
const timeOn = (day: number, hour = 0): Instant => startOf(MONTH) + (day - 1) * DAY + hour * HOUR;

export const BLOCK = {
  id: "cr-0d3e5a7c9b1f24680",
  instances: 2,
  start: timeOn(12, 11.5),
  end: timeOn(19, 11.5),
  fee: 10_570.56,
};
export const IDLE_NOTEBOOK: Interval = { start: timeOn(9, 17), end: timeOn(20, 17) };
/** A card falls off the bus and ends a run, which starts again once the card has been replaced. */
const BROKEN_CARD: Interval = { start: timeOn(9, 14), end: timeOn(10, 10) };
export const FAILED_RUN = "PyTorchJob/finetune-2";
/** The hourly watch that first sees the notebook idle. */
export const WATCHED_AT: Instant = IDLE_NOTEBOOK.start + HOUR + 15 * MINUTE;
/** AWS has finalized a month's bill by then. */
export const closedAt = (month: Month): Instant => monthInterval(month).end + 4 * DAY + 9 * HOUR;
/** The serving cluster's collector was down. */
export const EXPORT_GAP: Interval = { start: timeOn(22, 3), end: timeOn(22, 9) };

const P5: DemoHardware = { type: "p5.48xlarge", cards: 8, memoryMib: 81_559 };
const ONE_H100: DemoHardware = { type: "p5.4xlarge", cards: 1, memoryMib: 81_559 };
const G6E: DemoHardware = { type: "g6e.12xlarge", cards: 4, memoryMib: 45_776 };
const ONE_L40S: DemoHardware = { type: "g6e.2xlarge", cards: 1, memoryMib: 45_776 };
const ONE_A10G: DemoHardware = { type: "g5.2xlarge", cards: 1, memoryMib: 22_888 };
const ONE_TRAINIUM: DemoHardware = { type: "trn1.2xlarge", cards: 1, neuronCores: 2, memoryMib: 32_768 };
const OWNED_A100: DemoHardware = { type: null, cards: 8, memoryMib: 81_920 };

/** The nodes and pods of one hour. */
export function fleetAt(hour: Instant): Scene {
  const scene = new Scene(hour);
  const isPilotHour = scene.isOfficeHour && [2, 3].includes(scene.weekday);
  const pilot = hour < startOf(RESTATED) ? [inference] : [inference, speech];
  const whole = [training, capacityBlock, notebooks, evaluation, lab, trainium, inference, speech, preview, batch];
  for (const part of hour >= startOf(MONTH) ? whole : isPilotHour ? pilot : []) part(scene);
  return scene;
}

function training(scene: Scene): void {
  const { day, weekday, hourOfDay, isWorkday } = scene;
  const isBroken = covers(BROKEN_CARD, scene.hour);
  const first = scene.node("h100", 1, isBroken ? { ...P5, brokenCards: 1 } : P5, "savings-plan");
  const second = scene.node("h100", 2, P5, "savings-plan");
  const week = Math.ceil(day / 7);
  if (weekday !== 0 && !isBroken) {
    const workload = `PyTorchJob/finetune-${week}`;
    const fails = workload === FAILED_RUN && scene.hour < BROKEN_CARD.start;
    const run = { team: "assistant", workload, user: "user-a", busy: 88, memory: 0.9 } as const;
    scene.run(first, 8, fails ? { ...run, attempt: 1, endsAs: "failed" } : run);
  }
  if (isWorkday || hourOfDay < 6) {
    scene.run(second, 4, { team: "recommendations", workload: "CronJob/retrain-ranker", busy: 71, memory: 0.9 });
  }
  scene.run(second, 2, { team: "search", workload: "StatefulSet/embedder", busy: 64, memory: 0.9 });
  if (scene.isOfficeHour) {
    const workload = `Job/sweep-${day}`;
    scene.run(second, 2, { team: "vision", workload, user: "user-b", purpose: "experiment", busy: 42, memory: 0.55 });
  }
  // The autoscaler adds an on-demand node for the weekly full retrain.
  if (weekday === 2 || weekday === 3) {
    const third = scene.node("h100", `3-week-${week}`, P5, "on-demand");
    scene.run(third, 8, { team: "recommendations", workload: "CronJob/full-retrain", busy: 83, memory: 0.9 });
  }
}

/** The run ends a day before its block does. */
function capacityBlock(scene: Scene): void {
  const start = Math.max(scene.hour, BLOCK.start);
  if (start >= scene.hour + HOUR || scene.hour >= timeOn(18, 9)) return;
  for (const index of [1, 2]) {
    const node = scene.node("block", index, P5, "block", { start, end: scene.hour + HOUR });
    scene.run(node, 8, {
      team: "research",
      workload: "PyTorchJob/pretrain-7b",
      user: "user-c",
      busy: 94,
      memory: 0.96,
    });
  }
}

function notebooks(scene: Scene): void {
  const open = (node: DemoNode, team: Team, name: string, busy: number, memory: number): void =>
    scene.run(node, 1, { team, workload: `Notebook/${name}`, project: "exploration", busy, memory });
  const sliced = scene.node("notebooks", "mig", { ...ONE_H100, mig: true, memoryMib: 9984 }, "on-demand");
  for (const team of ["search", "vision", "research", "assistant", "recommendations"] as const) {
    if (scene.isOfficeHour || team === "research") open(sliced, team, `${team}-notebook`, 34, 0.6);
  }
  // Nobody stops this one for the night.
  if (scene.hour >= timeOn(12, 8)) {
    const small = scene.node("notebooks", "small", ONE_L40S, "on-demand");
    open(small, "recommendations", "jupyter-features", scene.isOfficeHour ? 48 : 0, 0.65);
  }
  if (scene.hour < timeOn(6, 9) || scene.hour >= IDLE_NOTEBOOK.end) return;
  const idle = covers(IDLE_NOTEBOOK, scene.hour);
  const large = scene.node("notebooks", "large", ONE_H100, "on-demand");
  open(large, "vision", "jupyter-segmentation", idle ? 0 : 55, idle ? 0.01 : 0.7);
}

/** A node group of fixed size, which has work only in office hours. */
function evaluation(scene: Scene): void {
  const workload = `Job/evals-${scene.day}`;
  for (const index of [1, 2]) {
    const node = scene.node("evals", index, ONE_L40S, "on-demand");
    if (scene.isOfficeHour) scene.run(node, 1, { team: "assistant", workload, user: "user-d", busy: 72, memory: 0.85 });
  }
}

function lab(scene: Scene): void {
  const node = scene.node("lab", 1, OWNED_A100, "owned");
  const workload = `Job/ablation-${Math.ceil(scene.day / 3)}`;
  scene.run(node, scene.isWorkday ? 8 : 4, { team: "research", workload, user: "user-e", busy: 76, memory: 0.8 });
}

/** One job takes a whole device, and the other one of a device's two cores. */
function trainium(scene: Scene): void {
  const node = (index: number): DemoNode => scene.node("trainium", index, ONE_TRAINIUM, "on-demand");
  scene.run(node(1), 1, { team: "research", workload: "Job/distill", user: "user-c", busy: 81, memory: 0.85 });
  scene.run(node(2), 0.5, { team: "research", workload: "Job/probe", user: "user-e", busy: 44, memory: 0.4 });
}

/** Replicas follow the day's traffic. The pool was sized for a launch, and has kept its fourth node since. */
function inference(scene: Scene): void {
  const node = (index: number): DemoNode => scene.node("inference", index, G6E, "on-demand");
  const [first, second, third] = [node(1), node(2), node(3), node(4)];
  const peak = scene.hourOfDay >= 7 && scene.hourOfDay < 22;
  const load = (peak ? 1 : 0.6) * (scene.isWorkday ? 1 : 0.8);
  const serve = (host: DemoNode, replicas: number, team: Team, name: string, busy: number, memory: number): void => {
    const pod = { team, workload: `Deployment/${name}`, busy: busy * load, memory };
    for (let replica = 0; replica < replicas; replica++) scene.run(host, 1, pod);
  };
  serve(first, peak && scene.isWorkday ? 4 : 3, "search", "reranker", 68, 0.7);
  serve(second, 4, "assistant", "chat-model", 61, 0.92);
  serve(third, peak ? 2 : 1, "recommendations", "ranker", 57, 0.62);
  serve(third, 2, "vision", "photo-tagger", 9, 0.12);
}

/** Two small replicas with an H100 each. */
function speech(scene: Scene): void {
  const busy = scene.isOfficeHour ? 26 : 14;
  for (const index of [1, 2]) {
    const node = scene.node("speech", index, ONE_H100, "on-demand");
    scene.run(node, 1, { team: "assistant", workload: "Deployment/transcriber", project: "voice", busy, memory: 0.3 });
  }
}

/** Shown to a customer for three days, and then forgotten. */
function preview(scene: Scene): void {
  if (scene.hour < timeOn(13, 9)) return;
  const node = scene.node("previews", 1, ONE_A10G, "on-demand");
  const busy = scene.hour < timeOn(16, 17) ? 35 : 0;
  scene.run(node, 1, { team: "research", workload: "Deployment/model-preview", busy, memory: 0.75 });
}

function batch(scene: Scene): void {
  if (scene.hourOfDay < 1 || scene.hourOfDay > 5) return;
  const span = { start: scene.hour, end: scene.hour + (scene.hourOfDay === 5 ? 0.4 : 1) * HOUR };
  for (let index = 1; index <= (scene.isWorkday ? 6 : 3); index++) {
    const node = scene.node("batch", `${scene.day}-${index}`, ONE_L40S, "spot", span);
    const endsAs = index === 6 && scene.weekday === 3 ? "preempted" : undefined;
    scene.run(node, 1, { team: "search", workload: "CronJob/reindex", endsAs, busy: 90, memory: 0.75 });
  }
}
