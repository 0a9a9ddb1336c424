import { at, groupBy, keyOf, total } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import { splitCosts } from "../../bill/costs.js";
import { inForce } from "../../policy/fields.js";
import type { Policy } from "../../policy/schema.js";
import { type LedgerLine, ledgerLine } from "../line.js";
import { setCosts } from "./usage-basis.js";

type Reservation = Policy["reservations"][number];

interface Claim {
  readonly reservation: Reservation;
  readonly gpuSeconds: number;
}

/**
 * Moves the unheld part of each reservation out of its cluster's idle GPUs. It takes the same fraction of every
 * idle line, so it pays their mean rate. Returns the hour's lines with the `reserved` ones among them.
 */
export function withReservations(hour: Instant, lines: LedgerLine[], all: readonly Reservation[]): LedgerLine[] {
  const claims = unheld(
    all.filter((each) => inForce(each, hour)),
    lines,
  );
  if (claims.length === 0) return lines;
  const reserved: LedgerLine[] = [];
  for (const group of groupBy(claims, ({ reservation }) => keyOf(reservation.cluster, reservation.pool)).values()) {
    const idle = lines.filter(
      (line) => line.kind === "idle" && line.gpuSeconds > 0 && covers(group[0].reservation, line),
    );
    const wanted = total(group, (claim) => claim.gpuSeconds);
    const available = total(idle, (line) => line.gpuSeconds);
    // When idle runs short, nothing is left of it and the claims share it pro rata.
    const parts = [...group.map((claim) => claim.gpuSeconds), Math.max(0, available - wanted)];
    const fraction = (index: number): number => at(parts, index) / Math.max(wanted, available);
    for (const line of idle) {
      const shares = splitCosts(line, parts.map(weight));
      for (const [index, { reservation }] of group.entries()) {
        const taken = ledgerLine(hour, reservation.team, "reserved", at(shares, index), line);
        taken.gpuSeconds = line.gpuSeconds * fraction(index);
        taken.rate = line.rate;
        taken.detail = reservation.headroom ? "headroom" : "reservation";
        reserved.push(taken);
      }
      setCosts(line, at(shares, group.length));
      line.gpuSeconds *= fraction(group.length);
    }
  }
  return [...lines.filter((line) => line.kind !== "idle" || line.gpuSeconds > 0 || line.rate === null), ...reserved];
}

function covers({ cluster, pool }: Reservation, line: LedgerLine): boolean {
  return line.cluster === cluster && (pool === undefined || line.pool === pool);
}

/** Those for one pool come first, as they have nowhere else to go. A holding counts toward one reservation only. */
function unheld(reservations: readonly Reservation[], lines: readonly LedgerLine[]): Claim[] {
  const counted = new Map<LedgerLine, number>();
  return reservations
    .toSorted((a, b) => Number(a.pool === undefined) - Number(b.pool === undefined))
    .flatMap((reservation) => {
      let gpuSeconds = reservation.gpus * HOUR;
      for (const line of reservation.headroom ? [] : lines) {
        if (line.kind !== "gpu" || line.team !== reservation.team || !covers(reservation, line)) continue;
        const used = Math.min(gpuSeconds, line.gpuSeconds - (counted.get(line) ?? 0));
        counted.set(line, (counted.get(line) ?? 0) + used);
        gpuSeconds -= used;
      }
      return gpuSeconds > 1e-6 ? [{ reservation, gpuSeconds }] : [];
    });
}
