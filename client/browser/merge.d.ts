import type { Value } from "./daifuku.js";

/** A field that both sides changed. A value is undefined where that side removed it. */
export interface Clash {
  path: string;
  mine?: Value;
  theirs?: Value;
}

export function same(a: unknown, b: unknown): boolean;

export function merge<D>(base: D | undefined, mine: D, theirs: D | undefined): { doc: D; clashes: Clash[] };
