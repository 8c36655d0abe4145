// The two lists of recordings: the history, and the labelled ones.

import { call, download } from "./device.js";
import { byId, confirmed, element, figures, moment, setText, telling } from "./dom.js";
import { askLabel } from "./label.js";
import { thumbnail } from "./plot.js";

const AT_ONCE = 20;
const MOST_SHOWN = 2000;
const TONES = { learned: "clean", new: "named", changed: "named", retired: "waiting" };

/** How many of each list the page asks for. */
export const shown = { history: AT_ONCE, recordings: AT_ONCE };
// In the demo, the gases that were really presented.
let presented = [];
let cleanLabel = null;

export function setPresented(puffs) {
  presented = puffs;
}

export function showLists(contents) {
  cleanLabel = contents.clean_label;
  for (const list of Object.keys(shown)) {
    showCards(list, contents[list]);
    byId(`${list}-more`).hidden = Math.min(contents[`${list}_size`], MOST_SHOWN) <= shown[list];
  }
  const whyEmpty = contents.stays
    ? "Nothing yet. A stretch appears here when the smell changes, or after some minutes."
    : "No exposures yet. Present a gas to the sensor, and it will appear here with its verdict.";
  setText("no-clips", contents.history.length ? "" : contents.watched ? "Each unusual stretch will appear here." : whyEmpty);
  byId("data-set").hidden = !contents.recordings.length;
}

/** Cards that have not changed stay as they are, so that a new one does not move the focus. */
function showCards(name, clips) {
  const list = byId(`${name}-list`);
  const focused = document.activeElement?.closest(`#${name}-list .clip`);
  const old = new Map([...list.children].map((each) => [each.shown, each]));
  const cards = clips.map((clip) => old.get(JSON.stringify(clip)) ?? card(clip, name));
  for (const each of old.values()) if (!cards.includes(each)) each.remove();
  cards.forEach((each, i) => list.children[i] === each || list.insertBefore(each, list.children[i]));
  if (focused && !focused.isConnected) byId(focused.id)?.querySelector("button").focus();
}

const quiet = (text) => text && element("p", { className: "quiet" }, text);

function card(clip, list) {
  const { number, name, label, headline, air } = clip;
  const from = clip.began_utc_s ? `${moment(clip.began_utc_s)} to ` : "";
  const when = `${number ? `Recording ${number}` : name}, ${from}${moment(clip.ended_utc_s)}`;
  const isInHistory = list === "history";
  const words = element("div", {}, quiet(when), ...(isInHistory ? verdictWords(clip) : [element("h2", {}, labelWords(clip))]));
  const standing = label !== null && element("p", { className: "taught" }, isInHistory && `Labelled ${labelWords(clip)}. `, clip.words);
  if (standing) standing.dataset.tone = clip.looks_like ? "gas" : (TONES[clip.standing] ?? "gas");
  const made = element(
    "li",
    { id: `${list}-${number ?? name}`, className: "card clip", shown: JSON.stringify(clip) },
    words,
    thumbnail(clip.curves),
    standing,
    clip.obstacle && element("p", { className: "obstacle quiet" }, clip.obstacle),
    air && element("p", { className: "obstacle quiet" }, `It counts from a re-zero: clean air read ${Object.values(air).map(figures).join(", ")}.`),
    element("div", { className: "buttons" }, ...buttons(clip)),
  );
  made.dataset.tone = isInHistory ? (headline?.tone ?? "waiting") : "named";
  return made;
}

function verdictWords({ headline, onset_s, curves }) {
  if (!headline) return [element("h2", {}, curves.length ? "A stretch that you chose" : "Damaged")];
  const puff = presented.findLast(({ start_s }) => onset_s >= start_s && onset_s < start_s + 60);
  return [
    element("h2", {}, headline.title),
    headline.amount && element("p", {}, headline.amount),
    quiet(headline.detail),
    quiet(puff && `The simulator presented ${puff.gas}, ${puff.ppm} ppm.`),
  ];
}

const labelWords = ({ label, amount }) => (amount ? `${label}, ${amount.value} ${amount.unit}` : label);

function buttons(clip) {
  const { name, number, gas, candidates, label, amount } = clip;
  const button = (text, onclick, className = "") => element("button", { onclick, className }, text);
  const save = (typed) => call("label", { name, typed });
  const isQuestion = clip.is_alarm && !gas;
  const ask = () => askLabel({ title: isQuestion ? "What was this?" : "What was it really?", verb: "Save", label: label ?? gas, amount }, save);
  const askAmount = () => askLabel({ title: `How much ${gas} was it?`, verb: "Save", label: gas, atAmount: true }, save);
  const isOpen = label === null && !clip.obstacle;
  const fileName = number ? `recording-${number}.csv` : name.replaceAll("/", "-");
  return [
    isOpen && isQuestion && button("What was this?", ask, "primary"),
    isOpen && gas && button("Confirm", telling(() => save({ label: gas }))),
    isOpen && gas && clip.headline.tone !== "clean" && button("Add an amount…", askAmount),
    ...(isOpen && !gas ? candidates : []).filter((each) => !isQuestion || each !== cleanLabel).map((each) => button(`It was ${each}`, telling(() => save({ label: each })))),
    isOpen && isQuestion && button("It was nothing", telling(() => save({ label: cleanLabel }))),
    isOpen && !isQuestion && button(gas ? "Correct…" : candidates.length ? "Something else…" : "Label…", ask),
    label !== null && button("Change…", ask),
    label !== null && button("Discard", telling(() => discard(clip)), "plain"),
    button("Download", telling(() => download("recording", { name }, fileName)), "plain"),
  ];
}

/** One from the history stays there, so a slip costs nothing unless the model has learned it. */
async function discard({ name, number, label, standing }) {
  const effect = standing === "new" ? "It will not be learned." : "The next Learn makes a model without it.";
  const isSafe = number && standing === "new";
  if (isSafe || (await confirmed(`Discard this recording of ${label}?`, effect, "Discard"))) await call("discard", { name });
}

for (const list of Object.keys(shown)) {
  byId(`${list}-more`).onclick = () => {
    shown[list] += AT_ONCE;
    dispatchEvent(new Event("more"));
  };
}
