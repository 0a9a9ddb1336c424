// Who pays what, worked in exact fractions from docs/charges.md and docs/policy.md. It shares no code with lib/, and
// must not: it is there to disagree when a rule keeps the sums and charges the wrong team.

import Fraction from "fraction.js";

const exact = (number) => new Fraction(String(number));
const ZERO = exact(0);
const sum = (items, of) => items.reduce((total, item) => total.add(of(item)), ZERO);
const least = (a, b) => (a.lt(b) ? a : b);
const most = (a, b) => (a.gt(b) ? a : b);
const distinct = (items) => [...new Set(items)];
const costOf = (items) => sum(items, (each) => each.cost);
const hoursOf = (items) => sum(items, (each) => each.gpuHours);
const groups = (items, keyOf) => distinct(items.map(keyOf)).map((key) => items.filter((each) => keyOf(each) === key));
const poolOf = ({ cluster, pool }) => `${cluster}/${pool}`;

/** Each item with its part of an amount, by weight. Nothing if no item has any weight. */
function prorated(amount, items, weightOf) {
  const whole = sum(items, weightOf);
  return whole.gt(0) ? items.map((item) => [item, amount.mul(weightOf(item)).div(whole)]) : [];
}

/** The hours for which a pod ran within one hour. */
function hoursRun({ from, seconds }, hour) {
  return new Fraction(Math.max(0, Math.min(from + seconds, (hour + 1) * 3600) - Math.max(from, hour * 3600)), 3600);
}

/** The fractions of a node's cost that are for CPU and for memory. */
function hostParts({ cards, cpu, gib }, host) {
  if (host !== "aws") return { cpu: exact(host?.cpu ?? 0), gib: exact(host?.memory ?? 0) };
  const tenths = cards * 90 + cpu * 9 + gib;
  return { cpu: new Fraction(cpu * 9, tenths), gib: new Fraction(gib, tenths) };
}

/** Second by second through the billed time: the broken cards that no pod holds, and for how long that is all. */
function brokenHours({ broken = 0, size, part, pods }, hour) {
  const seconds = Array.from({ length: broken > 0 ? Math.round(part * 3600) : 0 }, (_, index) => hour * 3600 + index);
  const unheld = seconds.map((second) => {
    const running = pods.filter(({ from, seconds }) => from <= second && second < from + seconds);
    return Math.max(0, Math.min(broken, size.cards - running.reduce((all, pod) => all + pod.cards, 0)));
  });
  return {
    gpuHours: new Fraction(
      unheld.reduce((all, cards) => all + cards, 0),
      3600,
    ),
    allCards: new Fraction(unheld.filter((cards) => cards === size.cards).length, 3600),
  };
}

function nodeCharges(node, hour, policy, platform) {
  const { cluster, pool, size, part, pods, capacity } = node;
  const where = { cluster, pool, hour };
  const parts = hostParts(size, policy.host);
  const outOfService = brokenHours(node, hour);
  const host = ["cpu", "gib"].flatMap((resource) => {
    const requested = (pod) => hoursRun(pod, hour).mul(pod[resource]);
    const [cost, room] = [node.cost.mul(parts[resource]), most(exact(part).mul(size[resource]), sum(pods, requested))];
    const paid = pods.map((pod) => ({ team: pod.team, kind: "host", cost: cost.mul(requested(pod)).div(room) }));
    const down = least(outOfService.allCards.mul(size[resource]), room.sub(sum(pods, requested)));
    paid.push({ team: platform, kind: "unavailable", cost: cost.mul(down).div(room) });
    return [...paid, { team: platform, kind: "idle", cost: cost.sub(costOf(paid)), gpuHours: ZERO, isHost: true }];
  });

  const requested = (pod) => hoursRun(pod, hour).mul(pod.cards);
  const extra = (pod) => hoursRun(pod, hour).mul(policy.basis === "max" && pod.util > 0 ? pod.unrequested : 0);
  const extras = new Map(
    prorated(least(most(ZERO, capacity.sub(sum(pods, requested))), sum(pods, extra)), pods, extra),
  );
  const wanted = (pod) => requested(pod).add(extras.get(pod) ?? 0);
  const rate = node.cost.mul(exact(1).sub(parts.cpu).sub(parts.gib)).div(capacity);
  const priced = (gpuHours) => ({ gpuHours, cost: rate.mul(gpuHours) });
  const held = prorated(least(capacity, sum(pods, wanted)), pods, wanted).map(([{ team, util, isTrial }, gpuHours]) => {
    return { team, kind: "gpu", util, isTrial, ...priced(gpuHours) };
  });
  const unheld = capacity.sub(hoursOf(held));
  const broken = { team: platform, kind: "unavailable", ...priced(least(unheld, outOfService.gpuHours)) };
  const idle = { team: platform, kind: "idle", ...priced(unheld.sub(broken.gpuHours)) };
  return [...host, ...held, broken, idle, ...transferCharges(node, held, platform)].map((each) => ({
    ...where,
    ...each,
  }));
}

function transferCharges({ transfer = 0 }, held, platform) {
  const shares = prorated(exact(transfer), held, (each) => each.gpuHours);
  const payers = shares.length > 0 ? shares : [[{ team: platform }, exact(transfer)]];
  return payers.map(([{ team }, cost]) => ({ team, kind: "transfer", cost }));
}

/** It takes all of a cluster's reservations to be for one pool, or all for any: the docs give no order for a mixture. */
function reservedCharges(charges, reservations) {
  return groups(reservations, poolOf).flatMap((together) => {
    const { cluster, pool } = together[0];
    const here = charges.filter((each) => each.cluster === cluster && (pool ?? each.pool) === each.pool);
    const claims = groups(together, ({ team }) => team).map((own) => {
      const gpus = (headroom) => sum(own, (each) => (each.headroom === headroom ? each.gpus : 0));
      const held = hoursOf(here.filter(({ kind, team }) => kind === "gpu" && team === own[0].team));
      return { team: own[0].team, gpuHours: most(ZERO, gpus(false).sub(held)).add(gpus(true)) };
    });
    const idle = here.filter(({ kind, isHost }) => kind === "idle" && !isHost);
    if (hoursOf(idle).equals(0)) return [];
    const taken = least(hoursOf(claims), hoursOf(idle)).mul(costOf(idle)).div(hoursOf(idle));
    return [
      { ...idle[0], cost: taken.neg() },
      ...prorated(taken, claims, (each) => each.gpuHours).map(([{ team }, cost]) => ({ team, kind: "reserved", cost })),
    ];
  });
}

function hourCharges({ nodes, missing, policy }, hour, platform) {
  const billed = nodes
    .filter(({ hours }) => hours.includes(hour))
    .map((node) => ({ ...node, cost: exact(node.cost), capacity: exact(node.part).mul(node.size.cards) }));
  const isMissing = ({ cluster }) => missing.some((gap) => gap.cluster === cluster && gap.hour === hour);
  const observed = billed.filter((node) => !isMissing(node));
  for (const pool of policy.rate === "pool" ? groups(observed, poolOf) : []) {
    for (const [node, cost] of prorated(costOf(pool), pool, (each) => each.capacity)) node.cost = cost;
  }
  const charges = observed.flatMap((node) => nodeCharges(node, hour, policy, platform));
  const measured = charges.filter(({ kind, util }) => kind === "gpu" && util !== undefined);
  for (const pool of policy.basis === "usage" ? groups(measured, poolOf) : []) {
    for (const [held, cost] of prorated(costOf(pool), pool, (each) => each.gpuHours.mul(each.util))) held.cost = cost;
  }
  const unobserved = billed
    .filter(isMissing)
    .flatMap((node) => [
      { team: platform, kind: "unobserved", cost: node.cost },
      ...transferCharges(node, [], platform),
    ]);
  return [...charges, ...reservedCharges(charges, policy.reservations ?? []), ...unobserved];
}

/** What each team's first qualifying GPU-hours cost. Those of one hour count at their mean rate. */
function allowedCosts(held, { gpuHours, teams }) {
  const qualifying = held.filter(({ isTrial, gpuHours }) => isTrial && gpuHours.gt(0));
  return groups(qualifying, ({ team }) => team).map((own) => {
    let left = exact(teams[own[0].team] ?? gpuHours);
    const cost = sum(
      groups(own, ({ hour }) => hour),
      (some) => {
        const taken = least(left, hoursOf(some));
        left = left.sub(taken);
        return costOf(some).mul(taken).div(hoursOf(some));
      },
    );
    return { team: own[0].team, cost };
  });
}

/**
 * Each team's cost of each kind. The scene has `nodes` with their `pods`, the cluster-hours whose exports are
 * `missing`, the first node's cluster's `controlPlane`, the `tokens` that each consumer took, and a `policy`.
 */
export function modelCharges(scene) {
  const { nodes, controlPlane = 0, tokens, policy } = scene;
  const platform = policy.idle?.to ?? "platform";
  const hours = distinct(nodes.flatMap((node) => node.hours)).sort((a, b) => a - b);
  const charges = hours.flatMap((hour) => hourCharges(scene, hour, platform));
  const held = charges.filter(({ kind }) => kind === "gpu");
  const heldIn = (cluster) => held.filter((each) => each.cluster === cluster);

  const weightsOf = ({ spread, weights }, some) => {
    const payers = groups(some, ({ team }) => team).filter((own) => costOf(own).gt(0));
    return weights ? Object.entries(weights) : payers.map((own) => [own[0].team, spread === "even" ? 1 : costOf(own)]);
  };
  const charge = (kind, amount, weights, otherwise) => {
    const shares = prorated(amount, weights.length > 0 ? weights : [[otherwise, 1]], ([, weight]) => weight);
    charges.push(...shares.map(([[team], cost]) => ({ team, kind, cost })));
  };
  const move = (kind, amount, from, weights) => {
    charges.push({ team: from, kind, cost: amount.neg() });
    charge(kind, amount, weights, from);
  };

  const idle = policy.idle?.spread || policy.idle?.weights ? charges.filter(({ kind }) => kind === "idle") : [];
  for (const some of groups(idle, ({ cluster }) => cluster)) {
    move("idle", costOf(some), platform, weightsOf(policy.idle, heldIn(some[0].cluster)));
  }
  charge("overhead", exact(controlPlane), weightsOf({}, heldIn(nodes[0].cluster)), platform);
  for (const fixed of policy.fixedCosts ?? [])
    charge("overhead", exact(fixed.monthly), weightsOf(fixed, held), platform);
  for (const { team, cost } of policy.allowance ? allowedCosts(held, policy.allowance) : []) {
    move("allowance", cost, team, [[policy.allowance.to, 1]]);
  }
  for (const { team, by } of policy.shared ?? []) {
    const others = held.filter((each) => each.team !== team);
    const whole = costOf(charges.filter((each) => each.team === team));
    move("shared", whole, team, weightsOf(by === "tokens" ? { weights: tokens } : { spread: by }, others));
  }
  for (const { from, to, amount } of policy.corrections ?? []) move("adjustment", exact(amount), from, [[to, 1]]);

  return groups(charges, ({ team, kind }) => `${team} ${kind}`).map((some) => {
    return { team: some[0].team, kind: some[0].kind, cost: costOf(some) };
  });
}
