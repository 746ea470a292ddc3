import type { Copy, Origin, Refusal } from "./daifuku.js";
import type { Clash } from "./merge.js";

/** It is silent while a sync takes long, and failing if one fails for another reason than the network. */
export type Connection = "connecting" | "online" | "offline" | "silent" | "failing";

export function keepSynced(
  copy: Copy,
  report: (link: { connection: Connection; error?: Error }) => void,
  milliseconds?: { every?: number; patience?: number },
): { sync(): Promise<void>; stop(): void };

export function bind<D>(
  inputs: Iterable<Element>,
  doc: D,
  formats?: { [Name in keyof D]?: { show?(value: NonNullable<D[Name]>): string; read?(text: string): D[Name] } },
): () => D;

export interface State<D> {
  /** All of the rest, in English. */
  message: string;
  connection: Connection;
  syncError?: Error;
  /** Why the last save did not reach this device's storage. */
  error?: Error;
  /** The form is blank, and saves nothing until startAgain. */
  gone?: "deleted" | "erased";
  /** The form shows mine, which is the user's edits merged into theirs. There is no refusal if those were only typed. */
  conflict?: { refusal?: Refusal; mine?: D; theirs?: D; clashes: Clash[] };
  unsaved: boolean;
  isNew: boolean;
  /** The writes of any record that wait for a sync. */
  queued: number;
  /** The keys of the conflicts that this form cannot settle. */
  others: string[];
}

export function edit<D>(
  copy: Copy,
  key: string,
  options: {
    form: HTMLFormElement;
    /** What a new record starts as. */
    blank?: D;
    /** Draws a document in the form, and returns what reads it back. */
    fill(doc: D): () => D;
    show(state: State<D>): void;
    origin?: Origin;
  },
): { keepMine(): Promise<void>; keepTheirs(): Promise<void>; startAgain(): Promise<void>; close(): void };
