// Small helpers for the page. Text only ever goes in as text, so a label cannot become markup.

const TOAST_MS = 8000;
// A Pi with no network has no idea of the time. Beyond this, its times are shifted to the browser's.
const TOLERATED_SKEW_S = 120;

let skewS = 0;
let toastTimer;

export const byId = (id) => document.getElementById(id);

/** Children that are strings become text, and those that are false or null are left out. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Hides the element if there is no text. Unchanged text is left alone, for screen readers. */
export function setText(id, text) {
  const target = byId(id);
  target.hidden = !text;
  if (target.textContent !== (text ?? "")) target.textContent = text ?? "";
}

/** Rebuilds a list only if its data changed, so that the focus stays where it is. */
export function fill(list, items, make) {
  const key = JSON.stringify(items);
  if (list.shown !== key) list.replaceChildren(...items.map(make));
  list.shown = key;
}

export function setShare(bar, share) {
  bar.style.width = percent(Math.min(share, 1));
}

export function meter(name, value, share, tone) {
  const bar = element("span");
  setShare(bar, share);
  const row = element(
    "li",
    {},
    element("span", {}, name),
    element("span", { className: "quiet" }, value),
    element("div", { className: "meter" }, bar),
  );
  row.dataset.tone = tone;
  return row;
}

export function toast(text) {
  setText("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText("toast", ""), TOAST_MS);
}

/** A handler that tells the person if it fails. */
export const telling = (action) => () => action().catch((error) => toast(error.message));

export function confirmed(title, text, yes, no = "Cancel") {
  const dialog = byId("confirm-dialog");
  setText("confirm-title", title);
  setText("confirm-text", text);
  setText("confirm-yes", yes);
  setText("confirm-no", no);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      // The event of an earlier question's close can come after this one has opened.
      if (!dialog.open) resolve(dialog.returnValue === "yes");
    };
  });
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const figures = (value) => value.toLocaleString(undefined, { maximumSignificantDigits: 4 });

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86_400).toFixed(1)} days`;
}

export function setDeviceTime(utcS) {
  const skew = Date.now() / 1000 - utcS;
  if (Math.abs(skew - skewS) > TOLERATED_SKEW_S) skewS = skew;
}

export const secondsAgo = (ms) => Math.max((Date.now() - ms) / 1000, 0);

export function moment(utcS, isTheDevices = true) {
  const date = new Date(1000 * (isTheDevices ? utcS + skewS : utcS));
  const isToday = date.toDateString() === new Date().toDateString();
  if (isToday) return date.toLocaleTimeString().replace(" ", "\u00a0");
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
