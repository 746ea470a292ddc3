// Merges two edits of one document, field by field.

const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";
const own = (object, name) => (isObject(object) && Object.hasOwn(object, name) ? object[name] : undefined);

// Not JSON.stringify, which minds the order of names, and refuses an Exact that is only half typed.
function spell(value) {
  if (Array.isArray(value)) return `[${value.map(spell)}]`;
  if (!isObject(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${spell(value[name])}`)}}`;
}

/** Says whether two values would be stored alike. */
export const same = (a, b) => spell(a) === spell(b);

const likeness = (item, other) => Object.keys(item).filter((name) => same(item[name], own(other, name))).length / Object.keys(item).length;

/** Finds where each item of base is in a list, or -1. An object that was edited is known by keeping half of its fields. */
function trace(base, list) {
  const free = Map.groupBy(list.keys(), (place) => spell(list[place]));
  const places = base.map((item) => free.get(spell(item))?.shift() ?? -1);
  const left = new Set([...free.values()].flat());
  const pairs = base.flatMap((item, i) => (places[i] < 0 && isObject(item) ? [...left].map((place) => [likeness(item, list[place]), i, place]) : []));
  for (const [, i, place] of pairs.filter(([score]) => score >= 0.5).sort(([a], [b]) => b - a)) {
    if (places[i] < 0 && left.delete(place)) places[i] = place;
  }
  return places;
}

/** Keeps their order, and puts the items that only mine has last. */
function mergeLists(base, mine, theirs, path, clashes) {
  const [inMine, inTheirs] = [trace(base, mine), trace(base, theirs)];
  const merged = [...theirs];
  base.forEach((item, i) => {
    const place = inTheirs[i] < 0 ? merged.length : inTheirs[i];
    merged[place] = mergeValues(item, mine[inMine[i]], theirs[inTheirs[i]], `${path}[${i}]`, clashes);
  });
  const added = (list, places) => list.filter((_, place) => !places.includes(place));
  const twins = Map.groupBy(added(theirs, inTheirs), spell);
  return [...merged.filter((item) => item !== undefined), ...added(mine, inMine).filter((item) => !twins.get(spell(item))?.splice(0, 1).length)];
}

function mergeValues(base, mine, theirs, path, clashes) {
  if (same(mine, base) || same(mine, theirs)) return theirs;
  if (same(theirs, base)) return mine;
  if (Array.isArray(mine) && Array.isArray(theirs)) return mergeLists(Array.isArray(base) ? base : [], mine, theirs, path, clashes);
  if (!isObject(mine) || !isObject(theirs)) {
    clashes.push({ path, mine, theirs });
    return mine;
  }
  const members = [...new Set([...Object.keys(theirs), ...Object.keys(mine)])].map((name) => [
    name,
    mergeValues(own(base, name), own(mine, name), own(theirs, name), path ? `${path}.${name}` : name, clashes),
  ]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

/** Makes in theirs the changes that lead from base to mine. Where both changed one field, mine stands, and that is a clash. */
export function merge(base, mine, theirs) {
  const clashes = [];
  return { doc: mergeValues(base, mine, theirs, "", clashes), clashes };
}
