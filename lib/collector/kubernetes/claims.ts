// Decides what part of a device each pod holds through its ResourceClaims.

import { groupBy, keyOf, largestFirst, total } from "../../core/collections.js";
import { type Interval, overlapSeconds } from "../../core/time.js";
import { covers, cut, edgesOf } from "../intervals.js";
import type { Card, PodState, Warn } from "../observation.js";
import type { Version } from "../version-history.js";
import type { Allocation, ClaimObject, Device, SliceObject } from "./dra-objects.js";

export type ClaimingPod = PodState & { readonly claims: readonly string[] };

/** One pod's use of one device, through one claim. */
interface DeviceUse extends Allocation {
  readonly pod: ClaimingPod;
  readonly claim: string;
}

/** The devices that the DRA drivers published during an hour. */
export class Devices {
  readonly #byKey: ReadonlyMap<string, Device>;
  readonly #byNode: ReadonlyMap<string | undefined, Version<SliceObject>[]>;

  constructor(slices: readonly Version<SliceObject>[]) {
    // A device that was claimed before its pool was published anew is still known from the older generation.
    const oldestFirst = slices.toSorted((a, b) => a.value.generation - b.value.generation);
    this.#byKey = new Map(oldestFirst.flatMap(({ value }) => value.devices.map((device) => [device.key, device])));
    this.#byNode = groupBy(slices, ({ value }) => value.node);
  }

  get(key: string): Device | undefined {
    return this.#byKey.get(key);
  }

  /** Only a pool's highest generation is current. */
  cardsOn(node: string, during: Interval): Card[] | undefined {
    const slices = (this.#byNode.get(node) ?? []).filter((slice) => overlapSeconds(slice, during) > 0);
    const current = [...groupBy(slices, ({ value }) => value.pool).values()].flatMap((pool) => {
      const generation = Math.max(...pool.map(({ value }) => value.generation));
      return pool.flatMap(({ value }) => (value.generation === generation ? value.devices : []));
    });
    const cards = new Map(current.map(({ card }) => [card.uuid, card]));
    return cards.size > 0 ? [...cards.values()] : undefined;
  }
}

/** Gives each pod the devices that its claims hold. A pod is cut where the pods that share with it change. */
export function withClaims(
  pods: readonly ClaimingPod[],
  claims: readonly Version<ClaimObject>[],
  devices: Devices,
  warn: Warn,
): PodState[] {
  const uses = usesOf(pods, claims);
  const byDevice = groupBy(uses, (use) => use.device);
  const byPod = groupBy(uses, (use) => use.pod);
  return pods.flatMap((pod) => {
    const own = byPod.get(pod);
    if (!own) return [pod];
    if (own.some((use) => !devices.get(use.device))) {
      warn(
        "unknown-device",
        `Pod ${pod.namespace}/${pod.name} claims a device that no ResourceSlice lists. It counts as one card.`,
      );
    }
    const neighbours = (use: DeviceUse): DeviceUse[] => byDevice.get(use.device) ?? [];
    const cardUuids = own
      .flatMap((use) => devices.get(use.device) ?? [])
      .flatMap((each) => (each.isWhole ? [each.card.uuid] : []));
    return cut(pod, edgesOf(own.flatMap(neighbours).map((use) => use.pod))).map((interval) => {
      const present = (use: DeviceUse): DeviceUse[] =>
        neighbours(use).filter((each) => covers(each.pod, interval.start));
      return {
        ...pod,
        ...interval,
        cardUuids,
        devices: total(own, (use) => claimedShare(use, present(use), devices.get(use.device))),
      };
    });
  });
}

/** A claim is allocated just before its pod is bound and released just after it ends, so the pod's times rule. */
function usesOf(pods: readonly ClaimingPod[], claims: readonly Version<ClaimObject>[]): DeviceUse[] {
  const nameOf = ({ value }: Version<ClaimObject>): string => keyOf(value.namespace, value.name);
  const reservations = claims.flatMap((claim) => claim.value.podUids.map((uid) => ({ uid, claim })));
  const byUid = groupBy(reservations, ({ uid }) => uid);
  const groupClaims = claims.filter(({ value }) => value.forGroup);
  const forGroups = groupBy(groupClaims, nameOf);
  return pods.flatMap((pod) => {
    const reserved = (byUid.get(pod.uid ?? "") ?? []).map(({ claim }) => claim);
    const named = pod.claims.flatMap((name) => forGroups.get(keyOf(pod.namespace, name)) ?? []);
    return [...groupBy([...reserved, ...named], nameOf)].flatMap(([claim, versions]) => {
      const [longest] = largestFirst(versions, (version) => overlapSeconds(version, pod));
      return (longest?.value.allocations ?? []).map((allocation) => ({ ...allocation, pod, claim }));
    });
  });
}

/** Claims that state their part of a device get it, the others divide the rest, and a claim's pods divide its part. */
function claimedShare(use: DeviceUse, present: readonly DeviceUse[], device: Device | undefined): number {
  const partOf = ([name, amount]: [string, number]): number =>
    amount / (device?.capacity[name] || Number.POSITIVE_INFINITY);
  const statedPart = ({ consumed }: DeviceUse): number => Math.max(0, ...Object.entries(consumed).map(partOf));
  const podsOf = (claim: string): number =>
    new Set(present.filter((each) => each.claim === claim).map(({ pod }) => pod)).size;
  const taken = total(present, (each) => statedPart(each) / podsOf(each.claim));
  const unstated = total(present, (each) => (statedPart(each) > 0 ? 0 : 1 / podsOf(each.claim)));
  const part = statedPart(use) || Math.max(0, 1 - taken) / unstated;
  return ((device?.size ?? 1) * Math.min(1, part)) / podsOf(use.claim);
}
