import { DAY, HOUR, type Instant, type Interval, MINUTE, startOf } from "../../core/time.js";
import { type DemoNode, type Hardware, Scene } from "./scene.js";

export const MONTH = "2026-10";
const at = (day: number, hour = 0): Instant => startOf(MONTH) + (day - 1) * DAY + hour * HOUR;

export const BLOCK = {
  id: "cr-0d3e5a7c9b1f24680",
  instances: 2,
  start: at(12, 11.5),
  end: at(19, 11.5),
  fee: 10_570.56,
};
export const IDLE_NOTEBOOK: Interval = { start: at(9, 17), end: at(20, 17) };
/** The hourly watch that first sees the notebook idle. */
export const WATCHED_AT: Instant = IDLE_NOTEBOOK.start + HOUR + 15 * MINUTE;
/** AWS has finalized the bill by then. */
export const CLOSED_AT: Instant = at(36, 9);
/** The serving cluster's collector was down. */
export const EXPORT_GAP: Interval = { start: at(22, 3), end: at(22, 9) };

const P5: Hardware = { type: "p5.48xlarge", cards: 8, memoryMib: 81_559 };
const ONE_H100: Hardware = { type: "p5.4xlarge", cards: 1, memoryMib: 81_559 };
const G6E: Hardware = { type: "g6e.12xlarge", cards: 4, memoryMib: 45_776 };
const ONE_L40S: Hardware = { type: "g6e.2xlarge", cards: 1, memoryMib: 45_776 };
const ONE_A10G: Hardware = { type: "g5.2xlarge", cards: 1, memoryMib: 22_888 };
const OWNED_A100: Hardware = { type: null, cards: 8, memoryMib: 81_920 };

/** The nodes and pods of one hour. */
export function fleetAt(hour: Instant): Scene {
  const scene = new Scene(hour);
  for (const part of [training, capacityBlock, notebooks, evaluation, lab, inference, speech, preview, batch])
    part(scene);
  return scene;
}

function training(scene: Scene): void {
  const { day, weekday, hourOfDay, isWorkday } = scene;
  const first = scene.node("training", "h100", 1, P5, "savings-plan");
  const second = scene.node("training", "h100", 2, P5, "savings-plan");
  const job = { purpose: "training", memory: 0.9 } as const;
  const week = Math.ceil(day / 7);
  if (weekday !== 0)
    scene.run(first, 8, { ...job, team: "assistant", workload: `Job/finetune-${week}`, project: "chat", busy: 88 });
  if (isWorkday || hourOfDay < 6) {
    scene.run(second, 4, {
      ...job,
      team: "recommendations",
      workload: "CronJob/retrain-ranker",
      project: "feed",
      busy: 71,
    });
  }
  scene.run(second, 2, { ...job, team: "search", workload: "StatefulSet/embedder", project: "web-search", busy: 64 });
  if (scene.isOfficeHour) {
    const sweep = { team: "vision", workload: `Job/sweep-${day}`, project: "catalog-photos", busy: 42, memory: 0.55 };
    scene.run(second, 2, { ...sweep, purpose: "experiment" });
  }
  // The autoscaler adds an on-demand node for the weekly full retrain.
  if (weekday === 2 || weekday === 3) {
    const third = scene.node("training", "h100", `3-week-${week}`, P5, "on-demand");
    scene.run(third, 8, {
      ...job,
      team: "recommendations",
      workload: "CronJob/full-retrain",
      project: "feed",
      busy: 83,
    });
  }
}

/** The run ends a day before its block does. */
function capacityBlock(scene: Scene): void {
  const start = Math.max(scene.hour, BLOCK.start);
  if (start >= scene.hour + HOUR || scene.hour >= at(18, 9)) return;
  for (const index of [1, 2]) {
    const node = scene.node("training", "block", index, P5, "block", { start, end: scene.hour + HOUR });
    scene.run(node, 8, {
      team: "research",
      workload: "Job/pretrain-7b",
      project: "base-model",
      purpose: "training",
      busy: 94,
      memory: 0.96,
    });
  }
}

function notebooks(scene: Scene): void {
  const sliced = scene.node("training", "notebooks", "mig", { ...ONE_H100, mig: true, memoryMib: 9984 }, "on-demand");
  const notebook = { purpose: "experiment", project: "exploration" } as const;
  const users = scene.isOfficeHour ? ["search", "vision", "research", "assistant", "recommendations"] : ["research"];
  for (const team of users)
    scene.run(sliced, 1, { ...notebook, team, workload: `StatefulSet/${team}-notebook`, busy: 34, memory: 0.6 });
  // Nobody stops this one for the night.
  if (scene.hour >= at(12, 8)) {
    scene.run(scene.node("training", "notebooks", "small", ONE_L40S, "on-demand"), 1, {
      ...notebook,
      team: "recommendations",
      workload: "StatefulSet/jupyter-features",
      busy: scene.isOfficeHour ? 48 : 0,
      memory: 0.65,
    });
  }
  if (scene.hour < at(6, 9) || scene.hour >= IDLE_NOTEBOOK.end) return;
  const idle = scene.within(IDLE_NOTEBOOK);
  const whole = scene.node("training", "notebooks", "large", ONE_H100, "on-demand");
  scene.run(whole, 1, {
    ...notebook,
    team: "vision",
    workload: "StatefulSet/jupyter-segmentation",
    busy: idle ? 0 : 55,
    memory: idle ? 0.01 : 0.7,
  });
}

/** A node group of fixed size, which has work only in office hours. */
function evaluation(scene: Scene): void {
  const job = { team: "assistant", workload: `Job/evals-${scene.day}`, project: "chat", busy: 72, memory: 0.85 };
  for (const index of [1, 2]) {
    const node = scene.node("training", "evals", index, ONE_L40S, "on-demand");
    if (scene.isOfficeHour) scene.run(node, 1, { ...job, purpose: "experiment" });
  }
}

function lab(scene: Scene): void {
  const node = scene.node("training", "lab", 1, OWNED_A100, "owned");
  const ablation = {
    team: "research",
    workload: `Job/ablation-${Math.ceil(scene.day / 3)}`,
    project: "base-model",
    busy: 76,
    memory: 0.8,
  };
  scene.run(node, scene.isWorkday ? 8 : 4, { ...ablation, purpose: "experiment" });
}

/** Replicas follow the day's traffic. The pool was sized for a launch, and has kept its fourth node since. */
function inference(scene: Scene): void {
  const node = (index: number): DemoNode => scene.node("serving", "inference", index, G6E, "on-demand");
  const [first, second, third] = [node(1), node(2), node(3), node(4)];
  const peak = scene.hourOfDay >= 7 && scene.hourOfDay < 22;
  const load = (peak ? 1 : 0.6) * (scene.isWorkday ? 1 : 0.8);
  const serve = (
    host: DemoNode,
    replicas: number,
    team: string,
    name: string,
    project: string,
    busy: number,
    memory: number,
  ): void => {
    for (let replica = 0; replica < replicas; replica++) {
      scene.run(host, 1, {
        team,
        workload: `Deployment/${name}`,
        project,
        purpose: "inference",
        busy: busy * load,
        memory,
      });
    }
  };
  serve(first, peak && scene.isWorkday ? 4 : 3, "search", "reranker", "web-search", 68, 0.7);
  serve(second, 4, "assistant", "chat-model", "chat", 61, 0.92);
  serve(third, peak ? 2 : 1, "recommendations", "ranker", "feed", 57, 0.62);
  serve(third, 2, "vision", "photo-tagger", "catalog-photos", 9, 0.12);
}

/** Two small replicas with an H100 each. */
function speech(scene: Scene): void {
  const service = { team: "assistant", workload: "Deployment/transcriber", project: "voice", memory: 0.3 };
  for (const index of [1, 2]) {
    const node = scene.node("serving", "speech", index, ONE_H100, "on-demand");
    scene.run(node, 1, { ...service, purpose: "inference", busy: scene.isOfficeHour ? 26 : 14 });
  }
}

/** Shown to a customer for three days, and then forgotten. */
function preview(scene: Scene): void {
  if (scene.hour < at(13, 9)) return;
  scene.run(scene.node("serving", "previews", 1, ONE_A10G, "on-demand"), 1, {
    team: "research",
    workload: "Deployment/model-preview",
    project: "base-model",
    purpose: "inference",
    busy: scene.hour < at(16, 17) ? 35 : 0,
    memory: 0.75,
  });
}

function batch(scene: Scene): void {
  if (scene.hourOfDay < 1 || scene.hourOfDay > 5) return;
  const span = { start: scene.hour, end: scene.hour + (scene.hourOfDay === 5 ? 0.4 : 1) * HOUR };
  for (let index = 1; index <= (scene.isWorkday ? 6 : 3); index++) {
    const node = scene.node("serving", "batch", `${scene.day}-${index}`, ONE_L40S, "spot", span);
    scene.run(node, 1, {
      team: "search",
      workload: "CronJob/reindex",
      project: "web-search",
      purpose: "inference",
      busy: 90,
      memory: 0.75,
    });
  }
}
