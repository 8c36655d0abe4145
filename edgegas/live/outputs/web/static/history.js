// The History page.

import { call, download } from "./device.js";
import { byId, confirmed, element, moment, setText, telling } from "./dom.js";
import { thumbnail } from "./plot.js";
import { askLabel } from "./teach.js";

const STANDINGS = {
  open: "It is in the next batch.",
  learned: "The model has learned it.",
  cut_off: "It was cut off, so it stays out of the batch.",
  unused: "The update could not learn from it.",
  unfit: "It does not fit this model.",
  outdated: "That was for an earlier model. Save it again to put it in the next batch.",
};

let pageCount = 1;
let latestLoad = 0;
let isContinuous = false;
// In the demo, the gases that were really presented.
let presented = [];

export function setPresented(puffs) {
  presented = puffs;
}

export async function loadHistory(model) {
  isContinuous = model?.is_continuous ?? isContinuous;
  const load = ++latestLoad;
  const only_labelled = byId("only-labelled").checked;
  const clips = [];
  let hasMore = true;
  for (let page = 0; page < pageCount && hasMore; page++) {
    const answer = await call("history", { before: clips.at(-1)?.number, only_labelled });
    clips.push(...answer.clips);
    hasMore = answer.has_more;
  }
  if (load === latestLoad) {
    showClips(clips);
    setText("no-clips", clips.length ? "" : whyEmpty(only_labelled));
    byId("more").hidden = !hasMore;
  }
}

function whyEmpty(onlyLabelled) {
  if (onlyLabelled) return "Nothing is labelled yet.";
  if (isContinuous) return "Nothing yet. A stretch appears here when the smell changes, or after some minutes.";
  return "No exposures yet. Present a gas to the sensor, and it will appear here with its verdict.";
}

/** Cards that have not changed stay as they are, so that a new clip does not move the focus. */
function showClips(clips) {
  const list = byId("clips");
  const focused = document.activeElement?.closest(".clip");
  const old = new Map([...list.children].map((each) => [each.shown, each]));
  const cards = clips.map((clip) => old.get(JSON.stringify(clip)) ?? card(clip));
  for (const each of old.values()) if (!cards.includes(each)) each.remove();
  cards.forEach((each, i) => list.children[i] === each || list.insertBefore(each, list.children[i]));
  if (focused && !focused.isConnected) byId(focused.id)?.querySelector("button").focus();
}

function card(clip) {
  const { headline } = clip;
  const puff = presented.findLast(({ start_s }) => clip.onset_s >= start_s && clip.onset_s < start_s + 60);
  const from = clip.onset_s === null ? `${moment(clip.began_utc_s)} to ` : "";
  const when = `Recording ${clip.number}, ${from}${moment(clip.ended_utc_s)}`;
  const words = element(
    "div",
    {},
    element("p", { className: "quiet" }, when),
    element("h2", {}, headline.title),
    headline.amount && element("p", {}, headline.amount),
    element("p", { className: "quiet" }, headline.detail),
    puff && element("p", { className: "quiet" }, `The simulator presented ${puff.gas}, ${puff.ppm} ppm.`),
  );
  const made = element(
    "li",
    { id: `clip-${clip.number}`, className: "card clip", shown: JSON.stringify(clip) },
    words,
    thumbnail(clip.curves),
    clip.label !== null && element("p", { className: "taught" }, taughtWords(clip)),
    clip.label === null && clip.obstacle && element("p", { className: "obstacle quiet" }, clip.obstacle),
    element("div", { className: "buttons" }, ...buttons(clip)),
  );
  made.dataset.tone = headline.tone;
  return made;
}

function taughtWords({ label, amount, standing, learned_as }) {
  const otherwise = `The model in use learned it as ${learned_as}. To teach it this label, restore the earlier model and update.`;
  return `Labelled ${label}${amount ? `, ${amount.value} ${amount.unit}` : ""}. ${learned_as ? otherwise : STANDINGS[standing]}`;
}

function buttons(clip) {
  const { number, gas, label, amount } = clip;
  const button = (text, onclick, className = "") => element("button", { onclick, className }, text);
  const save = (typed) => call("label", { number, typed });
  const ask = () => askLabel({ title: "What was it really?", verb: "Save", label: label ?? gas, amount }, save);
  const askAmount = () => askLabel({ title: `How much ${gas} was it?`, verb: "Save", label: gas, atAmount: true }, save);
  const canLabel = !clip.obstacle;
  const isOpen = canLabel && label === null;
  return [
    isOpen && gas !== null && button("Confirm", telling(() => save({ label: gas }))),
    isOpen && gas !== null && clip.headline.tone !== "clean" && button("Add an amount…", askAmount),
    canLabel && button(isOpen ? (gas === null ? "Label…" : "Correct…") : "Change…", ask),
    label !== null && button("Withdraw", telling(() => withdraw(clip)), "plain"),
    button("Download", telling(() => download("recording", { number }, `recording-${number}.csv`)), "plain"),
  ];
}

async function withdraw({ number, standing }) {
  const effect = "The model keeps what it has learned. This only lets the history make room, in time.";
  if (standing.startsWith("learned") && !(await confirmed("Withdraw this label?", effect, "Withdraw"))) return;
  await call("withdraw", { number });
}

byId("more").onclick = telling(() => {
  pageCount += 1;
  return loadHistory();
});

byId("only-labelled").onchange = telling(() => {
  pageCount = 1;
  return loadHistory();
});
