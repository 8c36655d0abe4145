// The list of smells, and the dialog that renames, merges or discards one.

import { call } from "./device.js";
import { byId, confirmed, counted, element, fill, meter, setText, telling } from "./dom.js";

const dialog = byId("rename-dialog");
const form = dialog.querySelector("form");
let tallies = [];

export const isSameLabel = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();

export function showLabels({ tallies: latest, goal, stays, clean_label }) {
  tallies = latest;
  const rows = tallies.map((tally) => ({
    ...tally,
    stays,
    isClean: tally.label === clean_label,
    share: goal && tally.label in goal.has ? goal.has[tally.label] / goal.wants : null,
  }));
  fill(byId("labels"), rows, labelRow);
}

function labelRow({ label, recordings, days, unlearned, stays, isClean, share }) {
  const onDays = stays && recordings ? ` on ${counted(days, "day")}` : "";
  const words = `${counted(recordings, "recording")}${onDays}${unlearned ? `, ${unlearned} to learn` : ""}`;
  const rename = element("button", { className: "plain", ariaLabel: `Rename ${label}`, onclick: () => askName(label, recordings) }, "Rename…");
  const name = element("span", {}, label, element("br"), element("span", { className: "quiet" }, words));
  const row = meter(name, isClean ? "" : rename, share ?? 0, share >= 1 ? "clean" : "named");
  row.querySelector(".meter").hidden = share === null;
  return row;
}

function askName(old, recordings) {
  setText("rename-title", `Rename ${old}`);
  setText("rename-problem", "");
  form.elements.name.value = old;
  form.onsubmit = (event) => {
    event.preventDefault();
    rename(old, form.elements.name.value).catch((error) => setText("rename-problem", error.message));
  };
  byId("discard-label").hidden = !recordings;
  byId("discard-label").onclick = telling(async () => {
    dialog.close();
    const effect = "They are set aside, and the next Learn makes a model without them.";
    if (await confirmed(`Discard ${counted(recordings, "recording")} of ${old}?`, effect, "Discard")) await call("discard-label", { name: old });
  });
  dialog.showModal();
}

async function rename(old, name) {
  const other = tallies.find(({ label }) => label !== old && isSameLabel(label, name))?.label;
  const effect = `Every recording of ${old} becomes one of ${other}. To part them again, you must change each one.`;
  if (other && !(await confirmed(`Merge ${old} into ${other}?`, effect, "Merge"))) return;
  await call("rename", { old, new: name });
  dialog.close();
}

dialog.querySelector(".cancel").onclick = () => dialog.close();
