// A project's plan, and its guided recording.

import { showColumns } from "./columns.js";
import { call } from "./device.js";
import { byId, confirmed, counted, setText, telling } from "./dom.js";
import { isSameLabel } from "./labels.js";

// For each step of a take: its tone, and its title for puffs and for smells that stay.
const CUES = {
  wait: ["waiting", () => "Clean air", () => "Clean air"],
  ready: ["named", (label) => `Next: ${label}`, (label) => `Next: ${label}`],
  present: ["gas", (label) => `Present ${label}`, (label) => `Recording ${label}`],
  remove: ["clean", () => "Take it away", () => "Take it out"],
};
const BUZZ_MS = 300;

const form = byId("plan");
let contents = null;
let latest = null;
let isReplanning = false;
let shownStep = null;

export function showProject(view, latestContents) {
  [latest, contents] = [view, latestContents];
  const { project } = view;
  const isPlanning = Boolean(project) && (isReplanning || !(contents.plan || contents.in_use));
  if (isPlanning && form.hidden) openForm();
  form.hidden = !isPlanning;
  showColumns(view, contents);
  byId("smells").hidden = isPlanning || Boolean(project?.cue);
  byId("record").hidden = !contents.plan || contents.plan.question === "watch";
  byId("replan").hidden = !project;
  if (!project) return;
  setText("replan", contents.plan ? "Change the plan" : "Make a plan to record");
  const isFirstLook = view.readings && !contents.plan && !contents.in_use;
  setText("wiring", isFirstLook ? "To check the wiring, breathe on the sensor. The curve should move." : view.readings ? "" : "Waiting for a reading…");
  byId("record").disabled = !view.readings;
  byId("remark").hidden = !project.remark;
  setText("remark-text", project.remark?.text);
  byId("keep-faint").hidden = !project.remark?.faint;
  showCue(project.cue);
}

function showCue(cue) {
  byId("cue").hidden = !cue;
  const step = cue?.step;
  if (step && step !== shownStep) {
    // The person's eyes are on the sample.
    if (navigator.userActivation?.hasBeenActive) navigator.vibrate?.(BUZZ_MS);
    if (!byId("teach").hidden) scrollTo(0, 0);
  }
  shownStep = step;
  if (!cue) return;
  const [tone, ...titles] = CUES[step];
  byId("cue").dataset.tone = tone;
  setText("cue-title", titles[Number(contents.plan?.stays ?? 0)](cue.label));
  setText("cue-text", step === "ready" ? `${cue.text} Then tap Go.` : cue.text);
  setText("countdown", cue.seconds_left === null ? "" : clock(Math.ceil(cue.seconds_left)));
  setText("to-go", `${cue.to_go} to go`);
  byId("go").hidden = step !== "ready";
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

function openForm() {
  const { plan, tallies } = contents;
  const labels = tallies.map(({ label }) => label);
  const { scans, simulated } = latest.project;
  const { watch, order, only_taught } = contents.choices;
  form.kind.value = watch ? "watch" : (contents.stays ?? scans) ? "stays" : "puffs";
  form.graded.checked = order.length > 0;
  form.others.value = only_taught ? "no" : "yes";
  const planned = watch ? null : (plan?.labels ?? (order.length ? order : null));
  form.smells.value = (planned ?? (labels.length ? labels : simulated)).join(", ");
  setText("simulated", simulated.length ? `The sensor is simulated, and follows each cue by itself. It knows ${simulated.join(", ")}.` : "");
  setText("plan-problem", "");
  byId("cancel-plan").hidden = !isReplanning;
  showKind(plan?.seconds);
}

const stays = () => form.kind.value !== "puffs";

const question = () => (form.kind.value === "watch" ? "watch" : stays() && form.graded.checked ? "grade" : "name");

function showKind(seconds) {
  byId("in-order").hidden = form.kind.value !== "stays";
  for (const part of form.querySelectorAll(".of-smells")) part.hidden = question() === "watch";
  form.smells.required = question() !== "watch";
  const { usual, frames_in_a_stay } = latest.project;
  const stayS = Math.max(usual.stay_s, 60 * Math.ceil(frames_in_a_stay / (latest.rate_hz || 1) / 60));
  setText("length-name", stays() ? "Minutes with each smell" : "Seconds of each puff");
  form.span.value = stays() ? (seconds ?? stayS) / 60 : (seconds ?? usual.puff_s);
}

for (const choice of form.kind) choice.onchange = () => showKind();

/** A name that has gone where another has come may be a correction, or another smell. */
async function askAboutCorrections(typed) {
  const isPlanned = ({ label }) => contents.plan?.labels.includes(label) && label !== contents.clean_label;
  const gone = contents.tallies.filter((each) => isPlanned(each) && each.recordings && !typed.includes(each.label));
  const come = typed.filter((name) => !contents.tallies.some(({ label }) => label === name));
  for (const { label, recordings } of gone) {
    for (const name of come) {
      const effect = `If so, its ${counted(recordings, "recording")} get that name. If not, they stay as they are, and are still learned.`;
      const question = `Is “${name}” the right name for “${label}”?`;
      if (!isSameLabel(name, label) && !(await confirmed(question, effect, "Rename it", "It is another smell"))) continue;
      await call("rename", { old: label, new: name });
      come.splice(come.indexOf(name), 1);
      break;
    }
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const seconds = form.span.value * (stays() ? 60 : 1);
  const labels = (question() === "watch" ? "" : form.smells.value).split(/[,，、]/).map((name) => name.trim()).filter(Boolean);
  try {
    await askAboutCorrections(labels);
    await call("plan", { stays: stays(), labels, seconds, question: question(), only_taught: question() !== "watch" && form.others.value === "no" });
    setReplanning(false);
  } catch (error) {
    setText("plan-problem", error.message);
  }
};

function setReplanning(is) {
  isReplanning = is;
  showProject(latest, contents);
}

byId("replan").onclick = () => setReplanning(true);
byId("cancel-plan").onclick = () => setReplanning(false);
byId("keep-faint").onclick = telling(() => call("keep-faint"));
for (const name of ["record", "go", "pause"]) byId(name).onclick = telling(() => call(name));
