// The Now page.

import { call } from "./device.js";
import { byId, confirmed, element, fill, meter, moment, percent, setShare, setText, telling, toast } from "./dom.js";
import { showGuess } from "./guess.js";
import { showMap } from "./map.js";

let lastClip = null;

export function setLastClip(clip) {
  lastClip = clip;
}

export function showNow(view) {
  showHeadline(view.headline);
  showGuess(view);
  setText("grade-now", view.grade === null ? "" : view.grade.toFixed(1));
  showMap(view);
  showShares(view);
  const isQuiet = view.headline.tone === "clean" && lastClip;
  setText("last", isQuiet ? lastWords(lastClip) : "");
  showDrift(view);
  showBoard(view);
  if (view.simulator) showSimulator(view.simulator);
  byId("simulator").hidden = !view.simulator;
}

/** While the device cannot be heard, the last thing it said must not stand. */
export function showUnknown(title, detail) {
  showHeadline({ tone: "waiting", title, detail });
  byId("shares").hidden = byId("last").hidden = byId("guess").hidden = true;
  byId("map-reading").replaceChildren();
}

function showHeadline({ tone, title, detail, amount }) {
  byId("headline").dataset.tone = tone;
  setText("title", title);
  setText("amount", amount);
  setText("detail", detail);
  document.title = `${title} · edgegas`;
}

function lastWords({ headline, ended_utc_s }) {
  const amount = headline.amount ? ` ${headline.amount}.` : "";
  return `Last exposure, at ${moment(ended_utc_s)}: ${headline.title}.${amount}`;
}

function showShares({ probabilities, is_final, gas }) {
  byId("shares").hidden = !probabilities.length;
  const title = is_final ? "Probabilities, none of which is a verdict" : "Leaning so far, and often wrong";
  setText("shares-title", gas === null ? title : "Probabilities");
  const rows = probabilities.map(([label, share]) => [label, percent(share), share, label === gas ? "named" : "waiting"]);
  fill(byId("bars"), rows, (row) => meter(...row));
}

function showDrift({ drift, drift_needs, watches }) {
  byId("drift").hidden = watches;
  byId("drift").dataset.tone = drift?.batch_due ? "gas" : "clean";
  byId("due").hidden = !drift?.batch_due;
  setShare(byId("drift-bar"), drift?.drift ?? 0);
  let text = `It is not known yet. That takes ${drift_needs}.`;
  if (drift) text = `${percent(drift.drift)}. At 100%, the model needs a new batch of labelled samples.`;
  if (drift?.batch_due) text = "A new batch is due. Present each gas, label it in the history, and press Learn.";
  setText("drift-text", text);
}

let nextRezero = null;

function showBoard(view) {
  setText("source", view.source || "None found yet");
  setText("rate", view.rate_hz ? `${view.rate_hz.toPrecision(3)} readings a second` : "No readings");
  setText("lines", `${view.lost} lost, ${view.corrupt} corrupt`);
  byId("rezero").disabled = !view.can_rezero;
  setText("zeroing", view.zeroing ? zeroingWords(view.zeroing) : view.ended_zeroing);
  byId("doubted-zeroing").hidden = !view.doubts_zeroing;
  nextRezero = view.next_rezero;
  byId("undo-rezero").hidden = !view.zeroing;
}

function zeroingWords({ utc_s, size }) {
  return `Re-zeroed${utc_s ? ` at ${moment(utc_s)}` : ""}, by up to ${percent(size)}.`;
}

function showSimulator({ taught, untaught, waiting, age, speed, needs_an_update }) {
  let text = `Present a gas. Time runs ${speed} times as fast.`;
  if (needs_an_update) text = "It has aged. Present each gas three times, label them, and press Learn.";
  else if (age) text = "The model has learned the aged sensor. Present a gas.";
  if (waiting.length) text = `Next: ${waiting.join(", ")}.`;
  setText("simulator-text", text);
  fill(byId("gases"), [...taught, ...untaught], (gas) =>
    element("button", { onclick: telling(() => call("present", { name: gas })) }, taught.includes(gas) ? gas : `${gas} (untaught)`),
  );
  byId("age").disabled = age >= 1;
}

byId("age").onclick = telling(() => call("age"));

const isInsistedOn = (doubt) =>
  confirmed("Re-zero all the same?", `${doubt} Go on only if you know that the air is clean.`, "Re-zero anyway");

byId("rezero").onclick = telling(async () => {
  const move = nextRezero;
  const size = move ? `This moves clean air by up to ${percent(move.size)}.` : "Wait until the curve is flat.";
  const warning = `The air of this moment will count as clean. If there is gas in it, that gas will go unnoticed. ${size}`;
  if (!(await confirmed("Is the air clean?", warning, "Re-zero"))) return;
  const force = Boolean(move?.is_large);
  if (force && !(await isInsistedOn(`A move of ${percent(move.size)} is as large as a smell that the model was taught.`))) return;
  let answer = await call("rezero", { force });
  if (answer.reason === "gas_named") {
    if (!(await isInsistedOn(answer.text))) return;
    answer = await call("rezero", { force: true });
  }
  toast(answer.text);
});

byId("undo-rezero").onclick = byId("undo-doubted").onclick = telling(async () => toast((await call("undo-rezero")).text));
