// The map of the smells: the taught sittings, and the present reading among them.

import { byId, setText, svgElement } from "./dom.js";

const [WIDTH, HEIGHT] = [300, 240];
// With more labels than colours, only the candidates get a colour and a name.
const COLOURS = 8;
const TRAIL = 12;
const NAME_HEIGHT = 14;
const LONGEST_NAME = 18;
const CAPTIONS = {
  named: "The ring lies within what was taught.",
  clean: "The ring is the air now.",
  guess: "The ring is the smell now. It gets a name only when it lies clearly within one smell's patches.",
  doubt: "The ring is the air now. It is called clean only when it lies clearly within clean air's patches.",
};

let patches = [];
let drawnFor = null;
let trail = [];

const at = ([x, y]) => [x * WIDTH, y * HEIGHT];
const through = (places) => places.map((place, i) => `${i ? "L" : "M"}${at(place).map((n) => n.toFixed(1))}`).join("");
const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

function centreOf(label) {
  const dots = patches.filter((patch) => patch.label === label).flatMap((patch) => patch.dots);
  return [0, 1].map((axis) => median(dots.map((dot) => dot[axis])));
}

export function setPatches(latest) {
  if (JSON.stringify(latest) === JSON.stringify(patches)) return;
  [patches, drawnFor, trail] = [latest, null, []];
}

export function showMap({ on_the_map: reading, headline }) {
  byId("map").hidden = !patches.length;
  const labels = [...new Set(patches.map((patch) => patch.label))];
  const near = (reading?.near ?? []).filter((label) => labels.includes(label));
  const coloured = labels.length <= COLOURS ? labels : near;
  if (drawnFor !== JSON.stringify(coloured)) drawPatches(coloured);
  drawnFor = JSON.stringify(coloured);
  drawReading(reading?.place, headline.tone === "guess" || headline.tone === "doubt" ? near : []);
  setText("map-text", `Each patch is one sitting. ${(reading && CAPTIONS[headline.tone]) || ""}`);
}

function drawPatches(coloured) {
  const colourOf = (label) => `hue-${coloured.indexOf(label)}`;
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
