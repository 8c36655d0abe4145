// The history as one picture, in which a person chooses a time to label. And the grade over time.

import { call } from "./device.js";
import { byId, duration, element, fill, moment, secondsAgo, setText, svgElement, toast } from "./dom.js";
import { askLabel } from "./label.js";
import { line } from "./plot.js";

const REFRESH_MS = 5000;
// In level, so that the noise of quiet air is not drawn as a mountain range.
const LEAST_RANGE = 0.1;
// In the picture's hundredths. A shorter drag is a tap, and a thinner band would not show.
const SHORTEST_DRAG = 1;
const THINNEST_BAND = 0.5;
const LABELS_HEIGHT = 9;
const MOST_IN_THE_KEY = 8;

const plot = byId("time-plot");
const sliders = [byId("from"), byId("to")];
let grades = [];
let stays = false;
// What the picture spans, by the browser's clock.
let shown = null;
// By that clock too, so that a choice stays on its readings as the picture moves on.
let chosen = null;
let dragFrom = null;
let isLoading = false;

export function setTimeline(contents) {
  ({ grades, stays } = contents);
  byId("timeline").hidden = !stays;
  byId("grade").hidden = !grades.length;
  refreshTimeline();
}

export async function refreshTimeline() {
  const isWanted = (stays && !byId("history").hidden) || (grades.length && !byId("now").hidden);
  const isBusy = isLoading || dragFrom !== null || byId("label-dialog").open;
  if (!isWanted || isBusy || document.hidden || document.body.dataset.link !== "live") return;
  isLoading = true;
  const span_s = chosenSpan();
  try {
    draw(await call("timeline", { span_s }));
  } catch (error) {
    toast(error.message);
  }
  isLoading = false;
  if (span_s !== chosenSpan()) refreshTimeline();
}

const chosenSpan = () => Number(document.querySelector("#spans :checked").value);

function draw({ span_s, curve = [], states = [], labels = [], grades: graded = [] }) {
  shown = { fromMs: Date.now() - 1000 * span_s, spanMs: 1000 * span_s };
  const x = (agoS) => Math.max(100 * (1 - agoS / (span_s || 1)), 0);
  const band = (y, height) => ({ from_ago_s, to_ago_s, title, tone }) => {
    const width = Math.max(x(to_ago_s) - x(from_ago_s), THINNEST_BAND);
    return svgElement("rect", { x: x(from_ago_s), y, width, height, "data-tone": tone, class: y ? "label" : "state" }, svgElement("title", {}, title));
  };
  const top = 100 - LABELS_HEIGHT;
  byId("time-bands").replaceChildren(...states.map(band(0, top - 1)), ...labels.map(band(top, LABELS_HEIGHT)));

  const levels = curve.map(([, level]) => level).filter((level) => level !== null);
  const [low, high] = [Math.min(...levels), Math.max(...levels)];
  const height = (level) => 0.55 + (0.9 * (level - (low + high) / 2)) / Math.max(high - low, LEAST_RANGE);
  byId("time-curve").setAttribute("d", line(curve.map(([agoS, level]) => (level === null ? null : [x(agoS), height(level)]))));
  setText("time-began", span_s ? `${duration(span_s)} ago` : "Nothing has been recorded yet.");

  const latest = new Map(states.map(({ title, tone }) => [title, tone]).reverse());
  fill(byId("time-key"), [...latest].slice(0, MOST_IN_THE_KEY), ([title, tone]) => {
    const entry = element("li", {}, title);
    entry.dataset.tone = tone;
    return entry;
  });
  drawGrades(graded.map(([agoS, grade]) => [x(agoS), grade]), span_s);
  showChoice();
}

function drawGrades(points, spanS) {
  const height = (grade) => grade / (grades.length - 1);
  fill(byId("grade-names"), grades.toReversed(), (grade) => element("li", {}, grade));
  byId("grade-lines").setAttribute("d", line(grades.flatMap((_, grade) => [[0, height(grade)], [100, height(grade)], null])));
  byId("grade-curve").setAttribute("d", line(points.map(([x, grade]) => [x, height(grade)])));
  setText("grade-text", spanS ? `over the last ${duration(spanS)}` : "");
}

const timeAt = (share) => shown.fromMs + Math.min(Math.max(share, 0), 1) * shown.spanMs;

const shareOf = (ms) => Math.max((ms - shown.fromMs) / (shown.spanMs || 1), 0);

/** The earlier end first. Until a person has chosen, it is what the sliders show. */
const chosenTimes = () => (chosen ?? sliders.map((slider) => timeAt(slider.value / slider.max))).toSorted((a, b) => a - b);

function showChoice() {
  const [from, to] = chosenTimes().map(shareOf);
  byId("time-chosen").setAttribute("x", 100 * from);
  byId("time-chosen").setAttribute("width", chosen ? 100 * (to - from) : 0);
  (chosen ?? chosenTimes()).forEach((ms, end) => {
    const slider = sliders[end];
    if (chosen && slider !== document.activeElement) slider.value = shareOf(ms) * slider.max;
    slider.ariaValueText = moment(ms / 1000, false);
    setText(`${slider.id}-text`, slider.ariaValueText);
  });
}

function askForTheChoice() {
  const [from, to] = chosenTimes();
  const title = `What was it from ${moment(from / 1000, false)} to ${moment(to / 1000, false)}?`;
  askLabel({ title, verb: "Save" }, async (typed) => {
    await call("stretch", { from_ago_s: secondsAgo(from), to_ago_s: secondsAgo(to), typed });
    chosen = null;
  });
}

function timeUnder({ clientX }) {
  const { left, width } = plot.getBoundingClientRect();
  return timeAt((clientX - left) / width);
}

plot.onpointerdown = (event) => {
  if (!shown?.spanMs || !event.isPrimary || event.button) return;
  plot.setPointerCapture(event.pointerId);
  dragFrom = timeUnder(event);
};

plot.onpointermove = (event) => {
  if (dragFrom === null) return;
  chosen = [dragFrom, timeUnder(event)].sort((a, b) => a - b);
  showChoice();
};

plot.onpointerup = (event) => {
  const isDrag = dragFrom !== null && 100 * Math.abs(timeUnder(event) - dragFrom) >= SHORTEST_DRAG * shown.spanMs;
  dragFrom = null;
  if (isDrag) askForTheChoice();
};

// The browser has taken the finger's move for a scroll.
plot.onpointercancel = () => {
  dragFrom = chosen = null;
  showChoice();
};

sliders.forEach((slider, end) => {
  slider.oninput = () => {
    if (!shown) return;
    chosen ??= chosenTimes();
    chosen[end] = timeAt(slider.value / slider.max);
    showChoice();
  };
});

byId("stretch").onclick = () => shown && askForTheChoice();
byId("spans").onchange = refreshTimeline;
byId("label-dialog").addEventListener("close", refreshTimeline);
setInterval(refreshTimeline, REFRESH_MS);
