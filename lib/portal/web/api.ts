// Asking the server, with the types of its routes.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { withQuery } from "../../render/portal-links.js";
import type { ACTIONS, DOWNLOADS, QUESTIONS } from "../routes/routes.js";

/** A value as it arrives: each amount is text with two decimals. */
export type Sent<T> = T extends bigint ? string : T extends object ? { readonly [K in keyof T]: Sent<T[K]> } : T;

export type Question = keyof typeof QUESTIONS;
export type Answer<Q extends Question> = Sent<Awaited<ReturnType<(typeof QUESTIONS)[Q]>>>;
export type Query = Parameters<typeof withQuery>[1];

export class Failed extends Error {
  /** @param status Zero if the server was not reached. */
  constructor(
    readonly status: number,
    message: string,
    readonly mend?: string,
  ) {
    super(message);
  }
}

const WITHOUT_WORDS: Readonly<Record<number, string>> = {
  429: "The portal is being asked too much at once. Try again in a moment.",
  503: "The answer took too long. Try again, or ask for less.",
  504: "The answer took too long. Try again, or ask for less.",
};

async function fetchJson<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(path, init).catch(() => {
    throw new Failed(0, "The portal cannot be reached. Check your connection.");
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const { status } = response;
  throw new Failed(status, body?.error ?? WITHOUT_WORDS[status] ?? `The portal answered ${status}.`, body?.mend);
}

export function post<T>(path: string, body: object): Promise<T> {
  return fetchJson(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
}

export function act(name: keyof typeof ACTIONS, body: object): Promise<unknown> {
  return post(`/api/${name}`, body);
}

export function downloadPath(name: keyof typeof DOWNLOADS, query: Query): string {
  return withQuery(`/api/${name}`, query);
}

/** `refresh` has everything on the screen asked again. */
export const Freshness = createContext({ version: 0, refresh: () => {} });

export interface Asking<T> {
  /** While the next one loads, this is the last. */
  readonly answer?: T;
  readonly failure?: Failed;
  readonly isLoading: boolean;
}

export function useAnswer<Q extends Question>(question: Q, query: Query = {}): Asking<Answer<Q>> {
  const { version } = useContext(Freshness);
  const path = withQuery(`/api/${question}`, query);
  const [last, setLast] = useState<Omit<Asking<Answer<Q>>, "isLoading"> & { path?: string; version?: number }>({});
  useEffect(() => {
    const asking = new AbortController();
    const { signal } = asking;
    fetchJson<Answer<Q>>(path, { signal }).then(
      (answer) => signal.aborted || setLast({ path, version, answer }),
      (failure: Failed) => signal.aborted || setLast({ path, version, failure }),
    );
    return () => asking.abort();
  }, [path, version]);
  const isLoading = last.path !== path || (last.failure !== undefined && last.version !== version);
  return { answer: last.answer, failure: isLoading ? undefined : last.failure, isLoading };
}
