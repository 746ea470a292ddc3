/** A number such as 1.10 or 9007199254740993, which a plain one would change. It is written back as it was read. */
export class Exact extends Number {
  constructor(text: string);
}

export type Value = null | boolean | number | Exact | string | Value[] | Doc;

/** A field that is undefined is left out. */
export type Doc = { [name: string]: Value | undefined };

export interface LedgerRecord<D = Doc> {
  key: string;
  /** It is negative until the server has the record. */
  rev: number;
  doc: D;
  seq: number | null;
  end: "superseded" | "deleted" | null;
  /** The document is then null. */
  erased?: boolean;
}

type Target = { key: string; if?: Doc };
type Rev = number | "*";
type Amount = number | Exact | string;

export type Op<D = Doc> =
  | { op: "add"; key: string; doc: D; force?: boolean }
  | (Target & { op: "update"; rev: Rev; doc: D })
  | (Target & { op: "patch"; rev: Rev; doc: Doc })
  | (Target & { op: "delete"; rev: Rev })
  | (Target & { op: "increment"; field: string; by: Amount; min?: Amount; max?: Amount; rev?: Rev });

export interface Origin {
  actor?: string;
  reason?: string;
  correlationId?: string;
}

export interface Refusal {
  /** One of the HTTP API's codes. */
  code: string;
  detail: string;
  key?: string;
  violations?: { key: string; path: string; problem: string; rule?: string }[];
}

export class LedgerError extends Error {
  code: string;
  key?: string;
  current?: LedgerRecord;
  /** Trying again is in vain. */
  permanent?: boolean;
}

/** A write that the server does not have, and never will. */
export interface Conflict {
  id: number;
  group: string;
  ops: Op[];
  origin: Origin;
  refusal: Refusal;
  /** base is the document that the write started from, if there was one. */
  versions: { mine: LedgerRecord; theirs: LedgerRecord | null; base?: Doc }[];
}

export interface Copy {
  follow(...groups: string[]): Promise<void>;
  unfollow(group: string): Promise<void>;
  get<D = Doc>(key: string): Promise<LedgerRecord<D>>;
  list<D = Doc>(collection: string): Promise<LedgerRecord<D>[]>;
  commit<D = Doc>(ops: Op<D>[], origin?: Origin): Promise<LedgerRecord<D>[]>;
  queued(): Promise<number>;
  conflicts(): Promise<Conflict[]>;
  inspect<D = Doc>(key: string): Promise<{ record: LedgerRecord<D> | null; conflicts: Conflict[]; queued: number }>;
  resolve<D = Doc>(conflicts: Conflict | Conflict[], ops?: Op<D>[], origin?: Origin): Promise<LedgerRecord<D>[]>;
  sync(): Promise<{ pulled: number; applied: number; conflicts: Conflict[] }>;
  close(): void;
}

export function key(...parts: (string | number)[]): string;

export function open(name: string, options?: { url?: string; token?: string | (() => string | Promise<string>) }): Promise<Copy>;
