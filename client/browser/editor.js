// What every page on an offline copy needs: a sync that runs by itself, a status that is true, and a form that loses no work.

import { merge, same } from "./merge.js";

/** Syncs now, every so often, and when the network comes or goes. It calls report with how that went. */
export function keepSynced(copy, report, { every = 5000, patience = 3000 } = {}) {
  let running = false;
  let wanted = false;
  const stopped = new AbortController();

  async function once() {
    const silence = setTimeout(report, patience, { connection: "silent" });
    const error = await copy.sync().then(() => undefined, (error) => error);
    clearTimeout(silence);
    if (error?.permanent) stop();
    report({ connection: !error ? "online" : error.code === "unavailable" && !error.permanent ? "offline" : "failing", error });
  }
  async function sync() {
    wanted = true;
    if (running) return;
    for (running = true; wanted && !stopped.signal.aborted; await once()) wanted = false;
    running = false;
  }
  function stop() {
    clearInterval(timer);
    stopped.abort();
  }

  const timer = setInterval(sync, every);
  for (const type of ["online", "offline"]) addEventListener(type, sync, { signal: stopped.signal });
  sync();
  return { sync, stop };
}

/** Fills inputs from the fields of their names, and returns what reads the document back. A field keeps its value unless its input is changed. */
export function bind(inputs, doc, formats = {}) {
  const drawn = [...inputs].map((input) => {
    const value = doc[input.name] ?? undefined;
    input.value = value === undefined ? "" : (formats[input.name]?.show ?? String)(value);
    return [input, input.value];
  });
  return () => {
    const typed = { ...doc };
    for (const [{ name, value }, before] of drawn) {
      if (value !== before) typed[name] = value === "" ? undefined : (formats[name]?.read ?? String)(value);
    }
    return typed;
  };
}

const isLive = (record) => Boolean(record && !record.end && !record.erased);
const tagOf = (record) => record && `${record.rev} ${record.end} ${record.erased}`;
const explain = (error) => (error.name === "QuotaExceededError" ? "this device's storage is full" : error.message);
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** Says in English where things stand, the worst first. */
function describe({ connection, syncError, error, gone, conflict, unsaved, isNew, queued, others }) {
  const link = { connecting: "Connecting.", online: "Online.", offline: "Offline.", silent: "The server is not answering." };
  return [
    error && `Not saved: ${explain(error)}.`,
    gone && `This record was ${gone}.`,
    conflict && "Your edit needs your choice.",
    !error && (unsaved ? "Your typing is not saved." : isNew && "This is new, and not saved yet."),
    others.length && `The server did not take your edit of ${count(others.length, "other record")}.`,
    link[connection] ?? `Cannot sync: ${explain(syncError)}.`,
    queued ? `${count(queued, "edit")} saved on this device, waiting.` : !(error || gone || conflict || unsaved || isNew || others.length) && "Nothing waiting.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Keeps a form on one record, and saves when it is submitted. While the server lacks some edits the form has them, merged
 * into the server's version, so that whatever is saved next has all of them and ends their conflicts.
 */
export function edit(copy, key, { form, blank = {}, fill, show, origin }) {
  // The form was last filled with shown, or saved as that. It is undefined for a record that has no document.
  let shown;
  let read;
  // Typing that somebody else's change has overtaken. It is like a conflict, but is not stored.
  let overtaken = [];
  let found = { record: null, conflicts: [], others: [], queued: 0, clashes: [] };
  let link = { connection: "connecting" };
  let error;
  // The ended record, by its tag, in place of which the user is writing a new one.
  let replacing;

  const isTyped = () => Boolean(read) && !same(read(), shown ?? blank);
  const theirs = () => (isLive(found.record) ? found.record.doc : undefined);
  const gone = () => found.record && !shown && replacing !== tagOf(found.record) && (found.record.erased ? "erased" : "deleted");

  function merged() {
    const refused = found.conflicts.map(({ versions: [{ base, mine }] }) => isLive(mine) && { base, mine: mine.doc }).filter(Boolean);
    const all = { doc: theirs(), clashes: [] };
    for (const { base, mine } of [...refused, ...overtaken]) {
      const { doc, clashes } = merge(base, mine, all.doc);
      Object.assign(all, { doc, clashes: [...all.clashes, ...clashes] });
    }
    return all;
  }

  function refill(doc) {
    const focused = [...form.elements].indexOf(document.activeElement);
    shown = doc;
    read = fill(doc ?? blank);
    form.elements[focused]?.focus();
  }

  /** Takes in what the copy has now, and says whether that has changed the form. */
  async function look() {
    const { record, conflicts, queued } = await copy.inspect(key);
    if (record?.erased && tagOf(record) !== tagOf(found.record)) [read, overtaken] = [undefined, []];
    // One that has other records too, or that deletes this one, is not a form's to settle.
    const isOurs = ({ versions: [{ mine }, ...more] }) => mine.key === key && !more.length && (mine.erased || !mine.end);
    const others = conflicts.filter((conflict) => !isOurs(conflict)).flatMap(({ versions }) => versions.map(({ mine }) => mine.key));
    found = { record, conflicts: conflicts.filter(isOurs), others: [...new Set(others)], queued };
    const changed = !read || !same(merged().doc, shown);
    if (changed && isTyped()) overtaken.push({ base: shown, mine: read() });
    const { doc, clashes } = merged();
    found.clashes = clashes;
    if (changed) refill(doc);
    return changed;
  }

  function tell() {
    const { conflicts, clashes, queued, others } = found;
    const state = {
      connection: link.connection,
      syncError: link.error,
      error,
      gone: gone() || undefined,
      conflict: !gone() && conflicts.length + overtaken.length ? { refusal: conflicts[0]?.refusal, mine: shown, theirs: theirs(), clashes } : undefined,
      unsaved: isTyped() || overtaken.length > 0,
      isNew: !shown && !gone(),
      queued,
      others,
    };
    show({ ...state, message: describe(state) });
  }

  // One thing at a time, so that a second press finds the first one done.
  let turn = Promise.resolve();
  const inTurn = (work) => (turn = turn.then(work).catch((failure) => (error = failure)).then(tell).catch(reportError));
  const change = (work) =>
    inTurn(async () => {
      error = undefined;
      await work();
      await look();
      syncing.sync();
    });

  async function store(evenUntyped) {
    if ((await look()) || gone() || !(evenUntyped || isTyped() || !shown)) return;
    const doc = read();
    const op = theirs() ? { op: "update", key, rev: found.record.rev, doc } : { op: "add", key, doc, force: true };
    await copy.resolve(found.conflicts, same(doc, theirs()) ? [] : [op], origin);
    [shown, overtaken] = [doc, []];
  }

  async function drop() {
    await copy.resolve(found.conflicts);
    [read, overtaken, replacing] = [undefined, [], gone() ? tagOf(found.record) : undefined];
  }

  const closed = new AbortController();
  const on = (target, type, listener) => target.addEventListener(type, listener, { signal: closed.signal });
  on(form, "submit", (event) => {
    event.preventDefault();
    change(() => store(false));
  });
  for (const type of ["input", "click"]) on(form, type, () => inTurn(() => {}));
  on(window, "beforeunload", (event) => (isTyped() || overtaken.length) && event.preventDefault());

  inTurn(look);
  const syncing = keepSynced(copy, (next) => {
    link = next;
    inTurn(look);
  });
  return {
    keepMine: () => (form.reportValidity() ? change(() => store(true)) : turn),
    keepTheirs: () => change(drop),
    startAgain: () => change(drop),
    close() {
      syncing.stop();
      closed.abort();
    },
  };
}
