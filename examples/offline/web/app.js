import { Exact, key, open } from "./daifuku/daifuku.js";
import { bind, edit } from "./daifuku/editor.js";

/** @typedef {{ day: string, project?: string, hours?: Exact | number, note?: string }} Activity */
/** @typedef {{ week_starting: string, status: string, activities: Activity[] }} Report */

/** @type {(selector: string, root?: ParentNode) => HTMLElement} */
const $ = (selector, root = document) => /** @type {HTMLElement} */ (root.querySelector(selector));

/** Returns the Monday of an ISO week, of which the first has the 4th of January. @param {string} week */
function mondayOf(week) {
  const [year, number] = /^(\d{4})-W(\d\d)$/.exec(week)?.slice(1).map(Number) ?? [NaN, NaN];
  const monday = new Date(Date.UTC(year, 0, 4 + (number - 1) * 7 - ((new Date(Date.UTC(year, 0, 4)).getUTCDay() + 6) % 7)));
  const thursday = new Date(monday.getTime() + 3 * 86_400_000);
  if (thursday.getUTCFullYear() !== year) throw new Error(`${week} is not a week such as 2026-W05`);
  return monday.toISOString().slice(0, 10);
}

const query = new URLSearchParams(location.search);
const employee = query.get("employee") ?? "demo";
const week = query.get("week") ?? "2026-W05";

const formats = {
  project: { show: (ref = "") => decodeURIComponent(ref.slice("Project/".length)), read: (id = "") => key("Project", id) },
  hours: { read: (text = "") => new Exact(text) },
};

/** @type {Set<() => Activity>} */
const rows = new Set();

/** @param {Activity} activity */
function addRow(activity) {
  const row = /** @type {HTMLElement} */ (/** @type {HTMLTemplateElement} */ ($("#activity")).content.children[0].cloneNode(true));
  const read = bind(row.querySelectorAll("[name]"), activity, formats);
  rows.add(read);
  $("button", row).onclick = () => (rows.delete(read), row.remove());
  $("#activities").append(row);
}

/** @param {Report} report */
function fill(report) {
  rows.clear();
  $("#activities").replaceChildren();
  report.activities.forEach(addRow);
  const read = bind(document.querySelectorAll("#report [name]"), report);
  return () => ({ ...read(), activities: [...rows].map((row) => row()) });
}

/** @param {Report} [report] */
function describe(report) {
  const lines = report?.activities.map(({ day, project = "", hours = "", note = "" }) => `${day}  ${project}  ${hours} h  ${note}`) ?? [];
  return report ? [`${report.status}, week starting ${report.week_starting}`, ...lines].join("\n") : "(none)";
}

/** @param {string} other is a key such as Employee/demo/WeeklyReport/2026-W05. */
function linkTo(other) {
  const [, employee, , week] = other.split("/").map(decodeURIComponent);
  return Object.assign(document.createElement("a"), { href: `?${new URLSearchParams({ employee, week })}`, textContent: `Open ${week}` });
}

/** @param {import("./daifuku/editor.js").State<Report>} state */
function show({ message, gone, conflict, others }) {
  const texts = {
    "#status": message,
    "#why": conflict ? (conflict.refusal?.detail ?? "Somebody changed this report while you were typing") : "",
    "#clashes": conflict?.clashes.map(({ path }) => path || "the whole report").join(", ") ?? "",
    "#theirs": conflict ? describe(conflict.theirs) : "",
  };
  // Only what differs, so that a sync neither ends a selection nor has the status read aloud again.
  for (const [selector, text] of Object.entries(texts)) if ($(selector).textContent !== text) $(selector).textContent = text;
  if ($("#others").dataset.keys !== `${others}`) $("#others").replaceChildren(...others.map(linkTo));
  $("#others").dataset.keys = `${others}`;
  $("#conflict").hidden = !conflict;
  $("#keep-mine").hidden = conflict?.refusal?.code === "schema_violation";
  $("#again").hidden = !gone;
  $("#content").hidden = $("#save").hidden = Boolean(gone);
}

try {
  const monday = mondayOf(week);
  const copy = await open("weekly-report");
  await copy.follow(key("Employee", employee));
  const editor = edit(copy, key("Employee", employee, "WeeklyReport", week), {
    form: /** @type {HTMLFormElement} */ ($("form")),
    blank: { week_starting: monday, status: "draft", activities: [{ day: monday }] },
    origin: { actor: employee },
    fill,
    show,
  });
  $("h1").append(` ${week}`);
  $("#add").onclick = () => addRow({ day: monday });
  $("#keep-mine").onclick = editor.keepMine;
  $("#keep-theirs").onclick = editor.keepTheirs;
  $("#again").onclick = editor.startAgain;
  navigator.serviceWorker.register("worker.js");
} catch (error) {
  $("#status").textContent = `This page cannot start: ${error}`;
}
