// A durable copy of chosen entity groups of a Daifuku ledger, in IndexedDB. It can be read and written
// with no network, and sync() brings it and the server together. docs/offline.md is the manual,
// and editor.js keeps a form and a status line true on top of this.

const FORMAT = 1;
const STORES = ["meta", "heads", "records", "writes"];
const NO_COMMIT = { synced: false, commit: 0, hash: "0".repeat(64), time: "" };
const KEY = /^([A-Za-z]\w*\/(?!\.\.?\/)([^/%\p{Cc}\p{Cs}]|%25|%2F)+\/)+$/u;
// After these the same write may yet succeed.
const PASSING = ["unavailable", "outcome_unknown", "unauthenticated"];

/** A refusal or a failure. Its code is one of the HTTP API's. */
export class LedgerError extends Error {
  constructor({ code, detail, ...facts }) {
    super(detail);
    Object.assign(this, facts, { name: "LedgerError", code });
  }
}

const fail = (code, detail, facts) => new LedgerError({ code, detail, ...facts });

/** A number such as 1.10 or 9007199254740993, which a plain one would change. It is written back as it was read. */
export class Exact extends Number {
  #text;
  constructor(text) {
    super(text);
    this.#text = text;
  }
  toString() {
    return this.#text;
  }
  toJSON() {
    return JSON.rawJSON(this.#text);
  }
}

const parse = (text) =>
  JSON.parse(text, (_, value, { source }) => (typeof value === "number" && String(value) !== source ? new Exact(source) : value));

const stringify = (value) =>
  JSON.stringify(value, (name, item) => {
    if (typeof item === "number" && !Number.isFinite(item)) throw fail("invalid", `${name} is ${item}, which JSON cannot hold`);
    return item;
  });

/** Joins kinds and ids, as in key("Customer", id, "Order"). */
export const key = (...parts) => parts.map((part) => String(part).replaceAll("%", "%25").replaceAll("/", "%2F")).join("/");

const bytes = (text) => new TextEncoder().encode(text).length;
const groupOf = (path) => path.split("/", 2).join("/");
const within = (path) => IDBKeyRange.bound(`${path}/`, `${path}0`, false, true);
const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";
const live = (record) => record && !record.end && !record.erased;
const tag = (record) => (record.end ? `${record.rev}-deleted` : `${record.rev}`);
const standing = (record) => (record.erased ? 2 : 0) + (record.end ? 1 : 0);
const fresher = (a, b) => (a.rev === b.rev ? standing(a) > standing(b) : a.rev > b.rev);

// A record that the server has not taken has a negative rev, since a real one means the same content everywhere.
const provisional = ({ key, doc, seq, end, erased }, id) => ({ key, rev: -id, doc, seq, end, erased });
const shown = (entry) => (entry.pending ? provisional(entry.pending, entry.pendingBy) : entry.confirmed);

function checkKey(path) {
  if (typeof path !== "string" || bytes(path) > 1024 || !KEY.test(`${path}/`)) {
    throw fail("invalid", `${JSON.stringify(path)} is not a key; a key is Kind/id pairs, such as Customer/c1`);
  }
  return path;
}

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** One transaction on the database. Values are kept as JSON text, so that numbers keep their digits. */
class State {
  constructor(tx) {
    this.tx = tx;
  }
  async get(store, name, otherwise) {
    const text = await settled(this.tx.objectStore(store).get(name));
    return text ? parse(text) : { ...otherwise };
  }
  async all(store, range, limit) {
    return (await settled(this.tx.objectStore(store).getAll(range, limit))).map(parse);
  }
  put(store, name, value) {
    this.tx.objectStore(store).put(stringify(value), name);
  }
  remove(store, name) {
    this.tx.objectStore(store).delete(name);
  }
  head(group) {
    return this.get("heads", group, NO_COMMIT);
  }
  // A key is stored with a slash after it, so that it is the prefix of exactly the keys at and beneath it.
  entry(key) {
    return this.get("records", `${key}/`, { key });
  }
  async change(key, edit) {
    const entry = await this.entry(key);
    edit(entry);
    if (entry.pending || entry.confirmed) this.put("records", `${key}/`, entry);
    else this.remove("records", `${key}/`);
  }
  writes(group, after = 0, limit) {
    return this.all("writes", IDBKeyRange.bound([group, after + 1], [group, Infinity]), limit);
  }
  async saveWrite(write) {
    if (!write.id) {
      const meta = await this.get("meta", "meta");
      write.id = meta.lastWrite = (meta.lastWrite ?? 0) + 1;
      this.put("meta", "meta", meta);
    }
    this.put("writes", [write.group, write.id], write);
  }
  async absence(key) {
    const record = shown(await this.entry(key));
    if (record) return fail(record.erased ? "erased" : "deleted", `${key} was ${record.erased ? "erased" : "deleted"}`, { key, current: record });
    if ((await this.head(groupOf(key))).synced) return fail("not_found", `${key} has no record`, { key });
    return fail("unavailable", `the copy does not have the group ${groupOf(key)} yet; follow it, and sync`, { key });
  }
}

// Queueing.

function mergePatch(doc, patch) {
  if (!isObject(patch)) return patch;
  const merged = new Map(isObject(doc) ? Object.entries(doc) : []);
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) merged.delete(name);
    else merged.set(name, mergePatch(merged.get(name), value));
  }
  return Object.fromEntries(merged);
}

/** Adds two decimals exactly. */
function sum(...numbers) {
  const parts = numbers.map((number) => /^(-?\d+)(?:\.(\d+))?$/.exec(number));
  if (parts.includes(null)) throw fail("invalid", `cannot add ${numbers.join(" and ")}; increment takes numbers without an exponent`);
  const scale = Math.max(...parts.map(([, , fraction = ""]) => fraction.length));
  const total = parts.reduce((total, [, whole, fraction = ""]) => total + BigInt(whole + fraction.padEnd(scale, "0")), 0n);
  const digits = (total < 0 ? -total : total).toString().padStart(scale + 1, "0");
  return (total < 0 ? "-" : "") + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
}

function incremented(doc, op, field = op.field) {
  const own = (name) => (Object.hasOwn(doc, name) ? doc[name] : undefined);
  const dot = field.indexOf(".");
  if (dot > 0 && own(field) === undefined) {
    const name = field.slice(0, dot);
    if (!isObject(own(name))) throw fail("invalid", `${op.key}: ${name} is not an object`);
    return { ...doc, [name]: incremented(doc[name], op, field.slice(dot + 1)) };
  }
  const next = sum(own(field) ?? 0, op.by);
  const negated = (number) => `-${number}`.replace("--", "");
  const below = (a, b) => a !== undefined && b !== undefined && sum(a, negated(b)).startsWith("-");
  if (below(next, op.min) || below(op.max, next)) throw fail("guard_failed", `${op.key}: ${op.field} would be ${next}`, { key: op.key });
  return { ...doc, [field]: typeof own(field) === "string" ? next : new Exact(next) };
}

/** Returns the record that an operation would leave. */
function applied(op, old) {
  const next = (doc) => ({ key: op.key, rev: old ? old.rev + 1 : 0, doc, seq: old?.seq ?? null, end: null });
  if (["add", "update", "patch"].includes(op.op) && !isObject(op.doc)) throw fail("invalid", `${op.op} needs a document, which is an object`);
  switch (op.op) {
    case "add":
      if (old && (live(old) || !op.force)) throw fail("exists", `${op.key} ${live(old) ? "already exists" : "was deleted; add with force"}`, { key: op.key });
      return next(op.doc);
    case "update":
      return next(op.doc);
    case "patch":
      return next(mergePatch(old.doc, op.doc));
    case "increment":
      return next(incremented(old.doc, op, String(op.field)));
    case "delete":
      return { ...old, end: "deleted" };
  }
  throw fail("invalid", `${op.op} cannot be queued; use add, update, patch, increment or delete`);
}

/** Returns the real revision of the record that the caller saw. The server refuses the write if anyone else has changed that. */
function pinned(op, entry) {
  const current = shown(entry);
  const names = ["*", `${current.rev}`, !entry.pending && `${-entry.madeBy}`];
  if (!names.includes(`${op.rev}`)) {
    throw fail("revision_mismatch", `${op.key} is at revision ${current.rev} in the copy, not ${op.rev}`, { key: op.key, current });
  }
  return tag(entry.pending ?? entry.confirmed);
}

async function queue(state, ops, { actor, reason, correlationId } = {}) {
  if (!Array.isArray(ops) || !ops.length) throw fail("invalid", "a transaction needs a list of operations");
  // The server might hang up on these before it could say why, and the queue would never get past them.
  const text = stringify(ops);
  if (bytes(text) > 3.5 * 2 ** 20) throw fail("too_large", "the transaction is over the limit of 3.5 MiB; split it");
  if (bytes(actor) > 1024 || bytes(correlationId) > 1024 || bytes(reason) > 16384) {
    throw fail("invalid", "an actor or a correlation id may have 1,024 bytes, and a reason 16 KiB");
  }
  const write = { ops: parse(text), origin: { actor, reason, correlationId }, idempotencyKey: crypto.randomUUID() };
  const left = new Map();
  const bases = new Map();
  const results = [];
  for (const op of write.ops) {
    if (op.op === "add" && String(op.key).split("/").length % 2) op.key += `/${crypto.randomUUID()}`;
    write.group ??= groupOf(checkKey(op.key));
    if (groupOf(checkKey(op.key)) !== write.group) throw fail("cross_group", `${op.key} is not in the group ${write.group}`, { key: op.key });
    const entry = await state.entry(op.key);
    const old = left.get(op.key) ?? entry.pending ?? entry.confirmed;
    if (op.op !== "add" && !live(old)) throw left.has(op.key) ? fail("deleted", `${op.key} was deleted`, { key: op.key }) : await state.absence(op.key);
    // A second operation on a key expects what the first would leave, which pins an increment too.
    if (op.rev !== undefined && op.op !== "add") op.rev = left.has(op.key) ? tag(old) : pinned(op, entry);
    else if (["update", "patch", "delete"].includes(op.op)) throw fail("revision_required", `${op.op} needs the record's rev`, { key: op.key });
    if (!left.has(op.key) && live(old)) bases.set(op.key, old.doc);
    results.push(applied(op, old));
    left.set(op.key, results.at(-1));
  }
  const head = await state.head(write.group);
  // An erasure after this time is one that the write did not know of.
  write.knew = head.synced ? head.time : new Date().toISOString().replace("Z", "000Z");
  // The base tells a merge which fields the write changed.
  write.records = [...left.values()].map((record) => ({ ...record, base: bases.get(record.key) }));
  await state.saveWrite(write);
  state.put("heads", write.group, head);
  for (const pending of left.values()) await state.change(pending.key, (entry) => Object.assign(entry, { pending, pendingBy: write.id }));
  return results.map((record) => provisional(record, write.id));
}

// Conflicts.

async function listConflicts(state, writes) {
  const conflicts = [];
  for (const { id, group, ops, origin, refusal, records } of writes) {
    if (!refusal) continue;
    const versions = [];
    for (const record of records) {
      versions.push({ mine: provisional(record, id), theirs: (await state.entry(record.key)).confirmed ?? null, base: record.base });
    }
    conflicts.push({ id, group, ops, origin, refusal, versions });
  }
  return conflicts;
}

/** Stops showing a write's records, and says whether a later write has named one of them. */
async function hide(state, write) {
  let builtOn = false;
  for (const { key } of write.records) {
    await state.change(key, (entry) => {
      builtOn ||= entry.pendingBy > write.id;
      if (entry.pendingBy === write.id) entry.pending = entry.pendingBy = undefined;
    });
  }
  return builtOn;
}

/** Makes a write a conflict. The refusal's own copy of the record is left out, since no erasure would reach it. */
async function refuse(state, write, { code, message, key, op_index, violations }) {
  await state.saveWrite(Object.assign(write, { refusal: { code, detail: message, key, op_index, violations } }));
  return hide(state, write);
}

/** Later writes expect revisions that the server does not have, and that someone else may write instead. */
async function refuseBuiltOn(state, group, after, records) {
  const keys = new Set(records.map(({ key }) => key));
  for (const write of await state.writes(group, after)) {
    const key = write.records.find(({ key }) => keys.has(key))?.key;
    if (!key || write.refusal) continue;
    await refuse(state, write, fail("revision_mismatch", `it builds on a version of ${key} that the server does not have`, { key }));
    for (const record of write.records) keys.add(record.key);
  }
}

async function erase(state, group, { erases, subtree, committed_at }) {
  const covered = ({ key }) => key === erases || (subtree && key.startsWith(`${erases}/`));
  for (const write of await state.writes(group)) {
    if (!write.records.some(covered) || write.knew >= committed_at) continue;
    await refuseBuiltOn(state, group, write.id, write.records);
    write.ops = write.ops.map((op) => (covered(op) ? { op: op.op, key: op.key } : op));
    write.records = write.records.map((record) => (covered(record) ? { ...record, doc: null, base: undefined, erased: true } : record));
    await refuse(state, write, fail("erased", `${erases} was erased`, { key: erases }));
  }
}

/** Returns a value less the fields at some paths, which pass through lists. */
function without(value, paths, above = "") {
  if (Array.isArray(value)) return value.map((item) => without(item, paths, above));
  if (!value || !paths.some((path) => path.startsWith(above)) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const pathOf = (name) => above + (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));
  const kept = Object.entries(value).filter(([name]) => !paths.includes(pathOf(name)));
  return Object.fromEntries(kept.map(([name, member]) => [name, without(member, paths, `${pathOf(name)}.`)]));
}

/** Erases some fields of one key. The writes keep all else, so that they can be made again. */
async function redact(state, group, { key, fields = [] }, time) {
  const strip = (holder) => {
    for (const part of ["doc", "base", "if"]) if (holder.key === key && holder[part]) holder[part] = without(holder[part], fields);
  };
  for (const write of await state.writes(group)) {
    if (!write.records.some((record) => record.key === key) || write.knew >= time) continue;
    await refuseBuiltOn(state, group, write.id, write.records);
    [...write.ops, ...write.records].forEach(strip);
    await refuse(state, write, fail("erased", `the personal fields of ${key} were erased`, { key }));
  }
}

// Taking in commits.

function merge(entry, { commit, hash }, time, { op, key, rev, doc = null, seq = null, erased }) {
  const written = { key, rev, doc, seq, commit, created_at: time, ended_at: null, ended_commit: null, end: null, erased };
  const next = entry.confirmed?.rev === rev ? { ...entry.confirmed } : written;
  if (op === "delete") Object.assign(next, { end: "deleted", ended_at: time, ended_commit: commit });
  if (op === "erase") Object.assign(next, { doc: null, erased: true });
  if (!entry.confirmed || fresher(next, entry.confirmed)) Object.assign(entry, { confirmed: next, hash, madeBy: undefined });
}

// At a fixed width, as in a record, times compare as text.
const fixed = (time) => `${time.slice(0, 19)}.${time.slice(20, -1).padEnd(6, "0")}Z`;

const earliestKnew = async (state, group) => (await state.writes(group)).map(({ knew }) => knew).sort()[0];

/** Gives a new copy a group's state, and counts the commits that this stands for. */
async function takeState(state, group, { ledger_id, state: { commit, hash, committed_at } }, records) {
  const time = committed_at ? fixed(committed_at) : "";
  // A write that was queued meanwhile may be older than the state. The copy then reads the history after all.
  if ((await earliestKnew(state, group)) < time) return 0;
  state.put("meta", "meta", { ...(await state.get("meta", "meta")), ledgerId: ledger_id });
  for (const record of records) await state.change(record.key, (entry) => (entry.confirmed = record));
  state.put("heads", group, { synced: false, commit, hash, time });
  return commit;
}

// A record that came with the group's state has no hash, and is known by the last change to its revision.
const trace = ({ key, rev }, time) => `${key} ${rev} ${time}`;
const traceOf = (record) => trace(record, record.erased ? "erased" : (record.ended_at ?? record.created_at));
const tracesOf = ({ changes, committed_at }) => changes.map((change) => trace(change, change.op === "erase" ? "erased" : fixed(committed_at)));

/** Applies a page, or with whole a group's entire history in place of what the copy has. It counts the copy's own writes in it. */
async function takeIn(state, group, page, whole) {
  state.put("meta", "meta", { ...(await state.get("meta", "meta")), ledgerId: page.ledger_id });
  const head = whole ? { ...NO_COMMIT } : await state.head(group);
  const hashes = new Set(page.commits.map(({ hash }) => hash));
  const traces = new Set(whole ? page.commits.flatMap(tracesOf) : []);
  const lost = [];
  for (const { key, confirmed, hash } of whole ? await state.all("records", within(group)) : []) {
    if (confirmed && !(hash ? hashes.has(hash) : traces.has(traceOf(confirmed)))) lost.push(confirmed);
    await state.change(key, (entry) => (entry.confirmed = entry.madeBy = undefined));
  }
  for (const commit of page.commits) {
    commit.committed_at = fixed(commit.committed_at);
    for (const change of commit.changes) await state.change(change.key, (entry) => merge(entry, commit, commit.committed_at, change));
    Object.assign(head, { commit: commit.commit, hash: commit.hash, time: commit.committed_at });
  }
  state.put("heads", group, { ...head, synced: head.synced || page.next === null });

  const keys = new Set(page.commits.map(({ idempotency_key }) => idempotency_key));
  const own = (await state.writes(group)).filter(({ idempotencyKey }) => idempotencyKey && keys.has(idempotencyKey));
  for (const write of own) {
    await hide(state, write);
    state.remove("writes", [group, write.id]);
    for (const record of write.records) {
      // At a higher revision someone else's change is in it too.
      await state.change(record.key, (entry) => entry.confirmed && tag(entry.confirmed) === tag(record) && (entry.madeBy = write.id));
    }
  }
  if (lost.length) await refuseBuiltOn(state, group, 0, lost);
  for (const record of lost) {
    const refusal = { code: "revision_mismatch", detail: `the ledger was restored without revision ${tag(record)} of ${record.key}`, key: record.key };
    await state.saveWrite({ group, ops: [], origin: {}, records: [record], knew: record.created_at, refusal });
  }
  for (const commit of page.commits) {
    if (commit.erases) await erase(state, group, commit);
    for (const change of commit.changes) if (change.op === "redact") await redact(state, group, change, commit.committed_at);
  }
  return own.length;
}

/** Opens the copy of this name, or creates it. It does not connect. token may be a function that returns one. */
export async function open(name, { url = "", token } = {}) {
  if (!JSON.rawJSON || !navigator.locks) throw fail("unavailable", "Daifuku needs HTTPS or localhost, and a browser with JSON.rawJSON");
  const request = indexedDB.open(name, FORMAT);
  request.onupgradeneeded = () => STORES.forEach((store) => request.result.createObjectStore(store));
  return new Copy(await settled(request), url.replace(/\/+$/, ""), token);
}

class Copy {
  #db;
  #url;
  #token;

  constructor(db, url, token) {
    [this.#db, this.#url, this.#token] = [db, url, token];
    db.onversionchange = () => db.close();
  }

  close() {
    this.#db.close();
  }

  /** Returns once the transaction is on disk. */
  async #transact(mode, use) {
    const tx = this.#db.transaction(STORES, mode, { durability: "strict" });
    const ended = new Promise((resolve) => (tx.oncomplete = tx.onabort = ({ type }) => resolve(type)));
    const result = await use(new State(tx)).catch((error) => {
      if (!tx.error) tx.abort();
      throw tx.error ?? error;
    });
    if ((await ended) === "abort") throw tx.error ?? fail("unavailable", "the browser did not store the change");
    return result;
  }
  #view = (use) => this.#transact("readonly", use);
  #update = (use) =>
    this.#transact("readwrite", use).catch(async (error) => {
      // Firefox takes the next transaction for a clean-up, and lets it store nothing.
      if (error.name === "QuotaExceededError") await this.#transact("readwrite", async () => {}).catch(() => {});
      throw error;
    });
  /** Admits one sync at a time, across tabs. */
  #alone = (work) => navigator.locks.request(`daifuku:${this.#db.name}`, work);

  /** Adds groups to the copy, which the next sync fills. A write to a group also follows it. */
  follow(...groups) {
    return this.#update(async (state) => {
      for (const group of groups) {
        if (checkKey(group) !== groupOf(group)) throw fail("invalid", `${group} is not an entity group; its group is ${groupOf(group)}`);
        // A page must open also when the storage is full.
        if (!(await state.get("heads", group)).hash) state.put("heads", group, NO_COMMIT);
      }
    });
  }

  /** Removes a group from the copy. It refuses one that has queued writes or conflicts. */
  unfollow(group) {
    return this.#alone(() =>
      this.#update(async (state) => {
        if ((await state.writes(group, 0, 1)).length) throw fail("guard_failed", `${group} has writes that the server has not taken`);
        state.remove("records", within(group));
        state.remove("heads", group);
      }),
    );
  }

  /** Returns a key's live record, with queued writes applied. */
  get(key) {
    return this.#view(async (state) => {
      const record = shown(await state.entry(checkKey(key)));
      if (!live(record)) throw await state.absence(key);
      return record;
    });
  }

  /** Returns a collection's live records by seq, and then by key. */
  list(collection) {
    return this.#view(async (state) => {
      const member = checkKey(`${collection}/-`);
      const records = (await state.all("records", within(collection))).map(shown);
      const own = records.filter((record) => live(record) && !record.key.includes("/", collection.length + 1));
      if (!own.length && collection.includes("/") && !(await state.head(groupOf(member))).synced) throw await state.absence(member);
      return own.sort((a, b) => (a.seq ?? Number.MAX_VALUE) - (b.seq ?? Number.MAX_VALUE));
    });
  }

  /** Tries operations of one group on the copy, and queues them. It returns the records that they leave. */
  commit(ops, origin) {
    return this.#update((state) => queue(state, ops, origin));
  }

  /** Counts the writes that wait for a sync. It leaves out conflicts. */
  queued() {
    return this.#view(async (state) => (await state.all("writes")).filter(({ refusal }) => !refusal).length);
  }

  /** Lists the writes that the server does not have and never will, each with both versions of its records. */
  conflicts() {
    return this.#view(async (state) => listConflicts(state, await state.all("writes")));
  }

  /** Returns, as of one moment, a key's record even if it has ended, every conflict, and the number of queued writes. */
  inspect(key) {
    return this.#view(async (state) => {
      const writes = await state.all("writes");
      const conflicts = await listConflicts(state, writes);
      return { record: shown(await state.entry(checkKey(key))) ?? null, conflicts, queued: writes.length - conflicts.length };
    });
  }

  /** Ends a conflict, or a list of them, and in the same step queues ops in its place. With none, the server's version stands. */
  resolve(conflicts, ops = [], origin = [conflicts].flat().at(-1)?.origin) {
    return this.#update(async (state) => {
      for (const { group, id } of [conflicts].flat()) {
        if (!(await state.get("writes", [group, id])).refusal) throw fail("not_found", `there is no conflict ${id} in ${group}`);
        state.remove("writes", [group, id]);
      }
      return ops.length ? queue(state, ops, origin) : [];
    });
  }

  /**
   * Takes in what each group has missed, and sends its queued writes in order, each exactly once. If it fails, the rest stays queued.
   * A write leaves the queue only when a pull brings its commit, so a lost reply or a closed tab needs no handling of its own.
   */
  sync() {
    return this.#alone(async () => {
      const report = { pulled: 0, applied: 0 };
      let forbidden;
      for (const group of await this.#view((state) => settled(state.tx.objectStore("heads").getAllKeys()))) {
        try {
          await this.#pull(group, report);
          if (await this.#push(group)) await this.#pull(group, report);
        } catch (error) {
          if (error.code !== "forbidden") throw error;
          forbidden ??= error;
        }
      }
      if (forbidden) throw forbidden;
      return { ...report, conflicts: await this.conflicts() };
    });
  }

  async #call(path, { headers, ...options } = {}) {
    const token = await (typeof this.#token === "function" ? this.#token() : this.#token);
    let response, body;
    try {
      response = await fetch(this.#url + path, {
        ...options,
        headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) },
        cache: "no-store", // or the browser's cache would keep what is later erased
        signal: AbortSignal.timeout(60_000),
      });
      body = parse(await response.text());
    } catch (cause) {
      throw fail("unavailable", "no answer from the Daifuku server", { cause });
    }
    if (response.ok) return body;
    // Only the ledger's own refusal is final. Something in between cannot know what the server did.
    throw body?.status === response.status && body.code && body.detail ? new LedgerError(body) : fail("unavailable", `HTTP ${response.status}`);
  }

  async #changes(group, query) {
    const [kind, id] = group.split("/");
    const page = await this.#call(`/v1/changes/${kind}/${encodeURIComponent(id).replaceAll("%25", "%")}?limit=1000&${new URLSearchParams(query)}`);
    const { ledgerId } = await this.#view((state) => state.get("meta", "meta"));
    if (ledgerId && ledgerId !== page.ledger_id) {
      throw fail("guard_failed", `this is a copy of ledger ${ledgerId}, and the server has ledger ${page.ledger_id}`);
    }
    return page;
  }

  /** If writes are queued, the state is from before the first, so that the commits which follow bring any erasure that those did not know of. */
  async #start(group) {
    const at = await this.#view((state) => earliestKnew(state, group));
    const records = [];
    for (let query = at ? { at } : {}; ; ) {
      const page = await this.#changes(group, { state: true, ...query });
      records.push(...page.state.records);
      if (page.state.next === null) return this.#update((state) => takeState(state, group, page, records));
      query = { after: page.state.next };
    }
  }

  async #pull(group, report) {
    const { commit, synced } = await this.#view((state) => state.head(group));
    if (!commit && !synced) report.pulled += await this.#start(group);
    for (let more = true; more; ) {
      const head = await this.#view((state) => state.head(group));
      let page = await this.#changes(group, { since: head.commit });
      const rewound = page.since_hash !== head.hash;
      if (rewound) page = await this.#history(group);
      if (rewound || page.commits.length || !head.synced) report.applied += await this.#update((state) => takeIn(state, group, page, rewound));
      report.pulled += page.commits.length;
      more = page.next !== null;
    }
  }

  /** For a server that was restored without commits that the copy has. */
  async #history(group) {
    const whole = await this.#changes(group, { since: 0 });
    while (whole.next !== null) {
      const { commits, next, since_hash } = await this.#changes(group, { since: whole.next });
      if (since_hash !== whole.commits.at(-1).hash) throw fail("unavailable", "the ledger was restored again during the sync");
      whole.commits.push(...commits);
      whole.next = next;
    }
    return whole;
  }

  async #push(group) {
    let sent = false;
    for (let after = 0, write; ([write] = await this.#view((state) => state.writes(group, after, 1))).length; after = write.id) {
      if (write.refusal) continue;
      const { actor, reason, correlationId } = write.origin;
      const headers = { "Content-Type": "application/json", "Idempotency-Key": write.idempotencyKey };
      if (actor) headers["Daifuku-Actor"] = encodeURIComponent(String(actor).toWellFormed());
      if (correlationId) headers["Daifuku-Correlation-Id"] = encodeURIComponent(String(correlationId).toWellFormed());
      sent = true;
      try {
        await this.#call("/v1/transactions", { method: "POST", headers, body: stringify({ ops: write.ops, reason }) });
      } catch (error) {
        if (!(error instanceof LedgerError) || PASSING.includes(error.code)) throw error;
        await this.#update(async (state) => (await refuse(state, write, error)) && refuseBuiltOn(state, group, write.id, write.records));
      }
    }
    return sent;
  }
}
