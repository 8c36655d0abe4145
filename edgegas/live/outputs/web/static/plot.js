// Curves, drawn in a box of 100 by 100 that stretches to fit.

import { byId, duration, element, figures, fill, setText, svgElement } from "./dom.js";

const MARGIN = 8;
// Of the reading, so that noise in clean air is not drawn as a mountain range.
const LEAST_RANGE = 0.05;
// A longer hole than this many usual steps is drawn as a hole.
const GAP_STEPS = 5;

let points = [];

function picture(description, ...paths) {
  const box = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  const svg = svgElement("svg", { ...box, role: "img", "aria-label": description });
  svg.append(...paths.map((attributes) => svgElement("path", attributes)));
  return svg;
}

/** Each point is [x, share of the height], or null for a hole. */
export function line(curve) {
  const steps = curve.map((point, i) => {
    if (!point) return "";
    const y = 100 - MARGIN - point[1] * (100 - 2 * MARGIN);
    return `${curve[i - 1] ? "L" : "M"}${point[0].toFixed(2)} ${y.toFixed(2)}`;
  });
  return steps.join("");
}

export function thumbnail(curves) {
  const placed = (curve) =>
    curve.map((height, i) => (height === null ? null : [(100 * i) / (curve.length - 1 || 1), height / 100]));
  return picture("Its readings", ...curves.map((curve) => ({ d: line(placed(curve)) })));
}

export function showPlots(view, isFirst) {
  const fresh = view.points.map(([, timeS, values]) => ({ timeS, values }));
  points = isFirst ? fresh : [...points, ...fresh];
  const endS = points.at(-1)?.timeS;
  points = points.filter((p) => p.timeS >= endS - view.span_s && p.values.length === view.channels.length);

  const ambient = Object.entries(view.ambient).filter(([, value]) => value !== null);
  setText("ambient", ambient.map(([name, value]) => `${name} ${figures(value)}`).join(" · "));
  setText("span", `over the last ${duration(view.span_s)}`);
  fill(byId("plots"), view.channels, (channel) => {
    const caption = element("figcaption", {}, element("span"), element("span", { className: "quiet" }));
    const svg = picture(`Recent readings of ${channel.name}`, { class: "baseline" }, {});
    return element("figure", { className: "plot" }, caption, svg);
  });
  view.channels.forEach((_, number) => showChannel(byId("plots").children[number], view, number));
}

function showChannel(figure, view, number) {
  const { name, unit } = view.channels[number];
  const reading = view.readings?.[number] ?? null;
  const baseline = view.baseline?.[number] ?? null;
  const [title, note] = figure.querySelectorAll("span");
  const value = reading === null ? "no reading" : `${figures(reading)} ${unit ?? ""}`;
  title.textContent = view.channels.length > 1 ? `${name}: ${value}` : value;
  note.textContent = baseline === null ? "" : `╌ clean air ${figures(baseline)}`;

  const shown = [...points.map((point) => point.values[number]), baseline].filter((v) => v !== null);
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  const range = Math.max(high - low, LEAST_RANGE * Math.abs(high), 1e-9);
  const height = (level) => 0.5 + (level - (low + high) / 2) / range;

  const usualS = Math.max(1 / (view.rate_hz || 1), view.span_s / 400);
  const gapS = view.longest_pause_s ?? GAP_STEPS * usualS;
  const startS = points.at(-1)?.timeS - view.span_s;
  const curve = points.flatMap(({ timeS, values }, i) => {
    const point = values[number] === null ? null : [(100 * (timeS - startS)) / view.span_s, height(values[number])];
    return timeS - points[i - 1]?.timeS > gapS ? [null, point] : [point];
  });
  const [baselinePath, curvePath] = figure.querySelectorAll("path");
  baselinePath.setAttribute("d", baseline === null ? "" : line([[0, height(baseline)], [100, height(baseline)]]));
  // With no board, the last curve would pass for a live one.
  curvePath.setAttribute("d", view.readings ? line(curve) : "");
}
