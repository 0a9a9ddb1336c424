/** Every page of a listing, or every row of a query. Node 20 has no `Array.fromAsync`. */
export async function allOf<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
