// Shows one page at a time, and hands each view from the device to the pages.

import { call, watch } from "./device.js";
import { byId, element, fill, moment, setDeviceTime, setText, telling, toast } from "./dom.js";
import { showBegun, showTallies } from "./label.js";
import { showLearning } from "./learn.js";
import { setPatches } from "./map.js";
import { setLastClip, showNow, showUnknown } from "./now.js";
import { showPlots } from "./plot.js";
import { showProject } from "./project.js";
import { setPresented, showLists, shown } from "./recordings.js";
import { offer, showInAddress } from "./secret.js";
import { refreshTimeline, setTimeline } from "./timeline.js";

const PAGES = ["now", "history", "teach"];
const LINKS = { connecting: "Connecting…", live: "Connected", lost: "Not connected", locked: "Locked" };

// Those that this device has. A project with no model has nothing to say of now.
let pages = PAGES;
let isKnown = false;
let view = null;
let contents = null;
let wantedRevision = null;
let isLoading = false;

function showPage() {
  const asked = PAGES.find((page) => location.hash.split("&")[0] === `#${page}`);
  const wanted = pages.includes(asked) ? asked : pages.includes("now") ? "now" : "teach";
  showInAddress(isKnown ? wanted : (asked ?? wanted));
  for (const page of PAGES) {
    byId(page).hidden = page !== wanted || document.body.dataset.link === "locked";
    const tab = document.querySelector(`nav [href="#${page}"]`);
    tab.ariaCurrent = page === wanted ? "page" : null;
    tab.hidden = !pages.includes(page) || pages.length === 1;
  }
  placeReadings();
  refreshTimeline();
}

/** They are wanted before there is a model, and while recording too. */
function placeReadings() {
  const isForTeaching = !byId("teach").hidden && (!pages.includes("now") || view?.project?.cue);
  const readings = byId("readings");
  if (byId(isForTeaching ? "teach" : "now").contains(readings)) return;
  if (isForTeaching) byId("models-card").before(readings);
  else byId("map").after(readings);
}

function showPages(available) {
  if (isKnown && String(available) === String(pages)) return;
  // The first model must not take the person away from its score.
  if (isKnown && !byId("teach").hidden) history.replaceState(history.state, "", "#teach");
  [pages, isKnown] = [available, true];
  showPage();
}

function onLink(link) {
  if (document.body.dataset.link === link) return;
  document.body.dataset.link = link;
  setText("link", LINKS[link]);
  byId("link").dataset.tone = { live: "clean", lost: "fault" }[link] ?? "waiting";
  byId("lost").hidden = link !== "lost";
  byId("locked").hidden = link !== "locked";
  if (link === "lost") showUnknown("Not connected", "What the sensor smells now is not known.");
  else if (link !== "live") showUnknown(LINKS[link], "");
  showPage();
}

function onView(latest, isFirst) {
  view = latest;
  setDeviceTime(view.utc_s);
  showPlots(view, isFirst);
  showSource();
  const hasModel = Boolean(view.probabilities);
  showPages(hasModel ? PAGES : view.project?.has_history ? ["history", "teach"] : ["teach"]);
  setPresented(view.simulator?.presented ?? []);
  if (hasModel) showNow(view);
  placeReadings();
  showBegun(view.begun);
  showTeaching();
  // A new day changes what is still wanted.
  const revision = `${view.revision} ${new Date(1000 * view.utc_s).getHours()}`;
  if (isFirst || revision !== wantedRevision) {
    wantedRevision = revision;
    reload();
  }
}

/** The page may be connected to a device that has no sensor. */
function showSource() {
  const isSilent = !view.readings && view.notes.some((note) => note.is_outage);
  setText("link", isSilent ? "No readings" : LINKS.live);
  byId("link").dataset.tone = isSilent ? "fault" : "clean";
  byId("notes").hidden = !view.notes.length;
  fill(byId("notes"), view.notes, ({ name, utc_s, text, is_outage }) => {
    const words = element("span", {}, element("span", { className: "quiet" }, `${moment(utc_s)} `), text.replaceAll("`", ""));
    const dismiss = element("button", { className: "plain", onclick: telling(() => call("dismiss", { name })) }, "Dismiss");
    return element("li", { className: "card alert strip" }, words, !is_outage && dismiss);
  });
}

function showTeaching() {
  if (!contents) return;
  showProject(view, contents);
  showLearning(view, contents);
}

/** One request at a time, however fast the device changes. */
async function reload() {
  if (isLoading) return;
  isLoading = true;
  const asked = JSON.stringify([wantedRevision, shown]);
  try {
    contents = await call("contents", shown);
    showTallies(contents);
    showLists(contents);
    setTimeline(contents);
    setPatches(contents);
    byId("watch-due").hidden = !contents.watched?.is_due;
    setLastClip(contents.stays ? null : contents.history.find((clip) => clip.headline));
    showTeaching();
  } catch (error) {
    toast(error.message);
  }
  isLoading = false;
  if (asked !== JSON.stringify([wantedRevision, shown])) reload();
}

addEventListener("more", reload);

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  offer(event.target.link.value);
  event.target.reset();
};

addEventListener("hashchange", () => {
  showPage();
  scrollTo(0, 0);
});
showPage();
watch(onView, onLink);
