// The map of the smells: the taught sittings, and the present reading among them.

import { byId, setText, svgElement } from "./dom.js";

const [WIDTH, HEIGHT] = [300, 240];
// With more labels than colours, only the candidates get a colour and a name, and it zooms in on them.
const COLOURS = 8;
const WHOLE = { corner: [0, 0], size: 1 };
const CLOSEST_ZOOM = 0.3;
const ROOM_AROUND = 1.5;
const TRAIL = 12;
const NAME_HEIGHT = 14;
const LONGEST_NAME = 18;
const CAPTIONS = {
  named: "The ring is the smell now.",
  clean: "The ring is the air now.",
  guess: "The ring is the smell now. It gets a name only when it lies clearly within one smell's patches.",
  doubt: "The ring is the air now. It is called clean only when it lies clearly within clean air's patches.",
};

let patches = [];
let cleanLabel = null;
let drawnFor = null;
let zoom = WHOLE;
let trail = [];

const zoomed = (place) => place.map((n, axis) => (n - zoom.corner[axis]) / zoom.size);
const at = (place) => zoomed(place).map((n, axis) => n * [WIDTH, HEIGHT][axis]);
const through = (places) => places.map((place, i) => `${i ? "L" : "M"}${at(place).map((n) => n.toFixed(1))}`).join("");
const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

const dotsOf = (label) => patches.filter((patch) => patch.label === label).flatMap((patch) => patch.dots);
const byAxis = (places) => [0, 1].map((axis) => places.map((place) => place[axis]));
const centreOf = (label) => byAxis(dotsOf(label)).map(median);

function zoomOn(places) {
  const ranges = byAxis(places).map((numbers) => [Math.min(...numbers), Math.max(...numbers)]);
  const size = Math.max(CLOSEST_ZOOM, ...ranges.map(([low, high]) => ROOM_AROUND * (high - low)));
  return { corner: ranges.map(([low, high]) => (low + high - size) / 2), size };
}

export function setPatches({ map, clean_label }) {
  if (JSON.stringify(map) === JSON.stringify(patches)) return;
  [patches, cleanLabel, drawnFor, trail] = [map, clean_label, null, []];
}

export function showMap({ on_the_map: reading, headline }) {
  byId("map").hidden = !patches.length;
  const labels = [...new Set(patches.map((patch) => patch.label))];
  const near = (reading?.near ?? []).filter((label) => labels.includes(label));
  const coloured = labels.length <= COLOURS ? labels : near;
  const isOutOfSight = reading && zoomed(reading.place).some((n) => n < 0 || n > 1);
  if (drawnFor !== JSON.stringify(coloured) || isOutOfSight) {
    zoom = coloured === near && near.length ? zoomOn([reading.place, ...near.flatMap(dotsOf)]) : WHOLE;
    drawnFor = JSON.stringify(coloured);
    drawPatches(coloured);
  }
  drawReading(reading?.place, headline.tone === "guess" || headline.tone === "doubt" ? near : []);
  setText("map-text", `Each patch is one sitting. ${(reading && CAPTIONS[headline.tone]) || ""}`);
}

function drawPatches(coloured) {
  // Green comes last, and is clean air's.
  const gases = coloured.filter((label) => label !== cleanLabel);
  const colourOf = (label) => `hue-${label === cleanLabel ? COLOURS - 1 : gases.indexOf(label)}`;
  const greyFirst = [...patches].sort((a, b) => coloured.includes(a.label) - coloured.includes(b.label));
  const shapes = greyFirst.map(({ label, sitting, dots }) => {
    const outline = svgElement("path", { class: "patch", d: `${through(dots)}Z` });
    const specks = svgElement("path", { class: "dots", d: dots.map((dot) => `${through([dot])}h0`).join("") });
    return svgElement("g", { class: colourOf(label) }, svgElement("title", {}, `${label}, ${sitting}`), outline, specks);
  });
  byId("map-patches").replaceChildren(...shapes);

  // From the top down, and each one clear of those above it.
  const names = coloured.map((label) => ({ label, spot: at(centreOf(label)) })).sort((a, b) => a.spot[1] - b.spot[1]);
  const placed = [];
  const texts = names.map(({ label, spot: [x, centreY] }) => {
    const above = placed.filter(([otherX]) => Math.abs(otherX - x) < WIDTH / 4).map(([, y]) => y + NAME_HEIGHT);
    const y = Math.max(centreY - NAME_HEIGHT, ...above);
    placed.push([x, y]);
    const anchor = x < WIDTH / 5 ? "start" : x > (4 * WIDTH) / 5 ? "end" : "middle";
    return svgElement("text", { x, y, class: colourOf(label), "text-anchor": anchor }, label.slice(0, LONGEST_NAME));
  });
  byId("map-names").replaceChildren(...texts);
}

/** A dashed line leads to each label that it is a guess at. */
function drawReading(place, guesses) {
  if (!place) trail = [];
  else if (String(place) !== String(trail.at(-1))) trail = [...trail.slice(-TRAIL), place];
  const [cx, cy] = at(place ?? [0, 0]);
  const marks = [
    svgElement("path", { class: "trail", d: through(trail) }),
    ...guesses.map((label) => svgElement("path", { class: "lead", d: through([place, centreOf(label)]) })),
    svgElement("circle", { cx, cy, r: 7 }),
  ];
  byId("map-reading").replaceChildren(...(place ? marks : []));
}
