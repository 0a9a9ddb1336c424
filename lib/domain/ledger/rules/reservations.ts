// Decides what a team pays for GPUs that it reserved and did not hold. They come out of its cluster's idle GPUs, the
// same fraction of each, so they cost the mean idle rate.

import { isNeuronType } from "../../../core/catalog.js";
import { at, groupBy, keyOf, total, zip } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import { splitCosts } from "../../bill/costs.js";
import { inForce } from "../../policy/fields.js";
import type { Policy } from "../../policy/schema.js";
import type { HourLedger } from "../hour-ledger.js";
import { DETAIL, ledgerLine, type Origin, setCosts } from "../line.js";

type Reservation = Policy["reservations"][number];
type Place = Pick<Origin, "cluster" | "pool" | "instanceType">;

/** Card time in one pool and hour. */
export interface PoolTime extends Place {
  gpuSeconds: number;
}

type HeldTime = PoolTime & { readonly team: string };

/** The part of a reservation that its team does not hold. */
interface Claim {
  readonly reservation: Reservation;
  readonly gpuSeconds: number;
}

export function chargeReservations(ledger: HourLedger): void {
  const { hour, policy } = ledger;
  if (policy.reservations.length === 0) return;
  const idle = ledger.lines.filter((line) => line.kind === "idle");
  const held = ledger.held.map(({ line }) => line);
  takeReserved(policy.reservations, { hour, held, idle }, (line, taken, weights) => {
    const shares = splitCosts(line, weights);
    for (const [{ reservation, gpuSeconds }, share] of zip(taken, shares)) {
      const detail = reservation.headroom ? DETAIL.headroom : DETAIL.reservation;
      const reserved = ledgerLine(hour, reservation.team, "reserved", share, line);
      ledger.lines.push({ ...reserved, gpuSeconds, rate: line.rate, detail });
    }
    setCosts(line, at(shares, taken.length));
  });
  ledger.lines = ledger.lines.filter((line) => line.kind !== "idle" || line.gpuSeconds > 0 || line.rate === null);
}

/**
 * Lowers each idle time by what reservations take of it.
 *
 * @param onTake Is told what each takes of one, and the weights of their shares followed by that of the rest.
 */
export function takeReserved<T extends PoolTime>(
  all: readonly Reservation[],
  { hour, held, idle }: { readonly hour: Instant; readonly held: readonly HeldTime[]; readonly idle: readonly T[] },
  onTake?: (from: T, taken: readonly Claim[], weights: readonly bigint[]) => void,
): void {
  const current = all.filter((each) => inForce(each, hour));
  const byPlace = groupBy(unheld(current, held), ({ reservation }) => keyOf(reservation.cluster, reservation.pool));
  for (const claims of byPlace.values()) {
    const free = idle.filter((each) => each.gpuSeconds > 0 && covers(claims[0].reservation, each));
    const wanted = total(claims, (claim) => claim.gpuSeconds);
    const available = total(free, (each) => each.gpuSeconds);
    // When idle runs short, nothing is left of it and the claims share it pro rata.
    const [left, whole] = [Math.max(0, available - wanted), Math.max(wanted, available)];
    const weights = [...claims.map((claim) => claim.gpuSeconds), left].map(weight);
    for (const each of free) {
      const taken = claims.map((claim) => ({ ...claim, gpuSeconds: each.gpuSeconds * (claim.gpuSeconds / whole) }));
      onTake?.(each, taken, weights);
      each.gpuSeconds *= left / whole;
    }
  }
}

/** Neuron devices are reserved only by naming their pool. */
export function covers({ cluster, pool }: Reservation, place: Place): boolean {
  return place.cluster === cluster && (pool === undefined ? !isNeuronType(place.instanceType) : place.pool === pool);
}

/** Those for one pool come first, as they have nowhere else to go. A holding counts toward one reservation only. */
function unheld(reservations: readonly Reservation[], held: readonly HeldTime[]): Claim[] {
  const counted = new Map<HeldTime, number>();
  return reservations
    .toSorted((a, b) => Number(a.pool === undefined) - Number(b.pool === undefined))
    .flatMap((reservation) => {
      let gpuSeconds = reservation.gpus * HOUR;
      for (const holding of reservation.headroom ? [] : held) {
        if (holding.team !== reservation.team || !covers(reservation, holding)) continue;
        const used = Math.min(gpuSeconds, holding.gpuSeconds - (counted.get(holding) ?? 0));
        counted.set(holding, (counted.get(holding) ?? 0) + used);
        gpuSeconds -= used;
      }
      return gpuSeconds > 1e-6 ? [{ reservation, gpuSeconds }] : [];
    });
}
