// Shows one page at a time, and hands each view from the device to the pages.

import { call, watch } from "./device.js";
import { byId, setDeviceTime, setText, toast } from "./dom.js";
import { loadHistory, setPresented } from "./history.js";
import { setLastClip, showNow, showUnknown } from "./now.js";
import { showPlots } from "./plot.js";
import { showProject } from "./project.js";
import { offer, showInAddress } from "./secret.js";
import { showBegun, showTallies } from "./teach.js";
import { showModel, showUpdater } from "./update.js";

const PAGES = ["now", "history", "update", "project"];
const LINKS = { connecting: "Connecting…", live: "Connected", lost: "Not connected", locked: "Locked" };

// Those that this device has. A project with no model has only its own.
let pages = PAGES.slice(0, -1);
let isKnown = false;
let revision = null;
let updater = null;

function showPage() {
  const asked = PAGES.find((page) => location.hash.split("&")[0] === `#${page}`);
  const wanted = pages.includes(asked) ? asked : pages[0];
  showInAddress(isKnown ? wanted : (asked ?? wanted));
  // The readings are wanted while recording too.
  const before = byId(wanted === "project" ? "takes-card" : "headline");
  if (wanted === "project") before.before(byId("readings"));
  else before.after(byId("readings"));
  for (const page of PAGES) {
    byId(page).hidden = page !== wanted || document.body.dataset.link === "locked";
    const tab = document.querySelector(`nav [href="#${page}"]`);
    tab.ariaCurrent = page === wanted ? "page" : null;
    tab.hidden = !pages.includes(page) || pages.length === 1;
  }
}

function showPages(available) {
  if (!available.length || (isKnown && String(available) === String(pages))) return;
  // The first model must not take the person away from its score.
  if (isKnown && pages.length === 1) history.replaceState(history.state, "", "#project");
  [pages, isKnown] = [available, true];
  showPage();
}

function onLink(link) {
  if (document.body.dataset.link === link) return;
  document.body.dataset.link = link;
  setText("link", LINKS[link]);
  byId("lost").hidden = link !== "lost";
  byId("locked").hidden = link !== "locked";
  if (link === "lost") showUnknown("Not connected", "What the sensor smells now is not known.");
  else if (link !== "live") showUnknown(LINKS[link], "");
  showPage();
}

function onView(view, isFirst) {
  setDeviceTime(view.utc_s);
  showPlots(view, isFirst);
  const hasModel = Boolean(view.updater && view.probabilities);
  showPages(PAGES.filter((page) => (page === "project" ? view.project : hasModel)));
  if (view.project) showProject(view, hasModel, isFirst);
  if (!hasModel) return;
  setPresented(view.simulator?.presented ?? []);
  showNow(view);
  showBegun(view.begun);
  setText("trouble", view.trouble);
  updater = view.updater;
  showUpdater(updater);
  if (isFirst || view.revision !== revision) {
    revision = view.revision;
    reload().catch((error) => toast(error.message));
  }
}

async function reload() {
  const model = await call("model");
  showTallies(model);
  showModel(model);
  showUpdater(updater);
  setLastClip(model.is_continuous ? null : model.newest);
  await loadHistory(model);
}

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
