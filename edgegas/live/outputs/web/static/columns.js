// What each of the board's columns is taken for, which a person can correct before recording.

import { call } from "./device.js";
import { byId, element, fill, setText, toast } from "./dom.js";

const ROLES = { gas: "Gas sensor", ambient: "Ambient, such as humidity", time: "Time", step: "Heater step", unused: "Not used" };
const TIME_UNITS = { s: "seconds", ms: "milliseconds", us: "microseconds", ns: "nanoseconds", min: "minutes", h: "hours", d: "days" };
// Any more would push the plan off the screen.
const MOST_UNFOLDED = 6;

const form = byId("columns");
let header = [];

export function showColumns({ project, readings }, contents) {
  const isOpen = Boolean(project?.table) && !project.has_history && !project.cue && !contents.tallies.some((each) => each.recordings);
  if (isOpen && form.hidden) byId("column-details").open = !readings || project.table.columns.length <= MOST_UNFOLDED;
  form.hidden = !isOpen;
  if (!isOpen) return;
  const { columns, time_unit } = project.table;
  header = columns.map(({ name }) => name);
  // The examples change by themselves, and must not undo a choice that is being made.
  const choices = columns.map(({ examples, ...column }) => ({ ...column, time_unit }));
  fill(byId("column-list"), choices, row);
  columns.forEach(({ examples }, n) => setText(`examples-${n}`, examples.join("  ·  ")));
}

function row({ name, role, possible, counts, time_unit }, n) {
  const option = (value, words) => element("option", { value }, words);
  const clocks = Object.entries(TIME_UNITS).map(([unit, words]) => option(`time ${unit}`, `Time, in ${words}`));
  const choice = element("select", { id: `role-${n}` }, ...possible.flatMap((each) => (each === "time" && counts ? clocks : option(each, ROLES[each]))));
  choice.value = role === "time" && counts ? `time ${time_unit}` : role;
  const examples = element("span", { id: `examples-${n}`, className: "quiet" });
  return element("div", {}, element("label", { htmlFor: choice.id }, `${name || `Column ${n + 1}`} `, examples), choice);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const chosen = [...form.querySelectorAll("select")].map(({ value }) => value.split(" "));
  try {
    await call("roles", { header, roles: chosen.map(([role]) => role), time_unit: chosen.find(([, unit]) => unit)?.[1] ?? null });
    setText("columns-problem", "");
    toast("It now reads the columns so.");
  } catch (error) {
    setText("columns-problem", error.message);
  }
};
