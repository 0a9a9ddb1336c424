import { PARTS_OF_A_NODE } from "../activity/day-evidence.js";

/**
 * How many nodes some pods need, packed largest first into the fullest node that has room. A pod cannot span
 * nodes, so four pods of three cards need four nodes of four, though three would have cards enough.
 */
export function nodesFor(pods: readonly (readonly [size: number, count: number])[]): number {
  /** How many nodes have each amount of room left. */
  const rooms = new Map<number, number>();
  let nodes = 0;
  const addRoom = (room: number, count: number): void => {
    if (room > 0 && count > 0) rooms.set(room, (rooms.get(room) ?? 0) + count);
  };
  /** Puts pods on nodes that each have this room, and returns how many of the nodes it used. */
  const fill = (room: number, size: number, count: number): number => {
    const each = Math.floor(room / size);
    addRoom(room - each * size, Math.floor(count / each));
    if (count % each > 0) addRoom(room - (count % each) * size, 1);
    return Math.ceil(count / each);
  };
  for (const [size, count] of pods.toSorted(([a], [b]) => b - a)) {
    if (size <= 0) continue;
    let left = count;
    for (const room of [...rooms.keys()].filter((each) => each >= size).sort((a, b) => a - b)) {
      if (left <= 0) break;
      const available = rooms.get(room) ?? 0;
      const placed = Math.min(left, available * Math.floor(room / size));
      rooms.delete(room);
      addRoom(room, available - fill(room, size, placed));
      left -= placed;
    }
    if (left > 0) nodes += fill(PARTS_OF_A_NODE, size, left);
  }
  return nodes;
}
