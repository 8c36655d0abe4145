// The dialog that asks for a label, and the tallies of the next batch.

import { call } from "./device.js";
import { byId, duration, element, fill, meter, moment, setText, telling } from "./dom.js";

const dialog = byId("label-dialog");
const form = dialog.querySelector("form");
let tallies = [];
// For a device that watches, the label of its usual air.
let usualLabel = null;
// Until then, the unit is only a suggestion, which follows the choice of gas.
let isUnitTyped = false;

export function showTallies(contents) {
  tallies = contents.tallies;
  usualLabel = contents.watched ? contents.clean_label : null;
  const measure = contents.stays ? duration : String;
  const rows = tallies.map(({ label, batch_has, batch_wants, is_new }) => [
    is_new ? `${label} (new)` : label,
    `${batch_has ? measure(batch_has) : 0} of ${measure(batch_wants)}`,
    batch_has / batch_wants,
    batch_has >= batch_wants ? "clean" : "named",
  ]);
  fill(byId("batch-tallies"), rows, (row) => meter(...row));
  byId("batch").hidden = Boolean(contents.watched);
  const forStays = "Leave the sensor with a smell until it has settled, and then label that time. Label some clean air too.";
  setText("batch-text", contents.stays ? forStays : "Present each gas, and then say in the history what it really was.");
}

export function showBegun(begun) {
  byId("begun").hidden = !begun;
  byId("start").disabled = Boolean(begun);
  if (begun) setText("begun-text", `Labelling everything since ${moment(begun.utc_s)} as ${begun.label}.`);
}

/** `save` takes what was typed. If it fails, the dialog stays open and says why. */
export function askLabel({ title, verb, label, amount, atAmount = false }, save) {
  form.reset();
  setText("label-title", title);
  setText("label-save", verb);
  setText("label-problem", "");
  // The choice of a new name has an empty value, which no label has.
  const names = [...tallies.map((tally) => tally.label), ""];
  byId("choices").replaceChildren(
    ...names.map((value) => {
      const radio = element("input", { type: "radio", name: "label", value, required: true, checked: value === label });
      radio.onchange = showChoice;
      return element("label", {}, radio, ` ${value === usualLabel ? "Nothing unusual" : value || "Something new"}`);
    }),
  );
  isUnitTyped = false;
  showChoice();
  if (amount) [form.amount.value, form.unit.value] = [amount.value, amount.unit];
  isUnitTyped = Boolean(amount);
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = { label: chosen() || form.elements.name.value, amount: form.amount.value, unit: form.unit.value };
    save(typed).then(
      () => dialog.close(),
      (error) => setText("label-problem", error.message),
    );
  };
  dialog.showModal();
  if (atAmount) form.amount.focus();
}

const chosen = () => form.querySelector("[name=label]:checked")?.value;

function showChoice() {
  byId("new-name").hidden = chosen() !== "";
  form.elements.name.required = chosen() === "";
  if (!isUnitTyped) form.unit.value = tallies.find((tally) => tally.label === chosen())?.unit ?? "";
}

form.unit.oninput = () => (isUnitTyped = form.unit.value !== "");

dialog.querySelector(".cancel").onclick = () => dialog.close();

byId("start").onclick = () =>
  askLabel({ title: "What is the sensor in now?", verb: "Start" }, (typed) => call("start", typed));

byId("stop").onclick = telling(() => call("stop"));

byId("cancel-stretch").onclick = telling(() => call("cancel"));
