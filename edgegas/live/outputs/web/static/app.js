// Shows one page at a time, and hands each view from the device to the pages.

import { call, watch } from "./device.js";
import { byId, setDeviceTime, setText, toast } from "./dom.js";
import { loadHistory, setPresented } from "./history.js";
import { setLastClip, showNow, showUnknown } from "./now.js";
import { offer, showInAddress } from "./secret.js";
import { showBegun, showTallies } from "./teach.js";
import { showModel, showUpdater } from "./update.js";

const PAGES = ["now", "history", "update"];
const LINKS = { connecting: "Connecting…", live: "Connected", lost: "Not connected", locked: "Locked" };

let revision = null;
let updater = null;

function showPage() {
  const wanted = PAGES.find((page) => location.hash.split("&")[0] === `#${page}`) ?? PAGES[0];
  showInAddress(wanted);
  for (const page of PAGES) {
    byId(page).hidden = page !== wanted || document.body.dataset.link === "locked";
    document.querySelector(`nav [href="#${page}"]`).ariaCurrent = page === wanted ? "page" : null;
  }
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
  setPresented(view.simulator?.presented ?? []);
  showNow(view, isFirst);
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
