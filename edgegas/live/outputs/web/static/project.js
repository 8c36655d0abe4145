// The Project page: a plan, guided recording, and training.

import { call, download, upload } from "./device.js";
import { byId, confirmed, element, fill, meter, moment, percent, setShare, setText, telling, toast } from "./dom.js";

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
let loaded = null;
let isReplanning = false;
let shownStep = null;

export function showProject(view, hasModel, isFirst) {
  latest = view;
  const { project } = view;
  // A new day changes what is still wanted.
  const revision = `${project.revision} ${new Date(1000 * view.utc_s).getHours()}`;
  if (isFirst || revision !== loaded) {
    loaded = revision;
    reload().catch((error) => toast(error.message));
  }
  const outage = view.notes.find((note) => note.is_of_an_outage)?.text.replaceAll("`", "");
  let wiring = view.readings ? "" : (outage ?? "Waiting for a reading…");
  if (view.readings && !contents?.plan) wiring = "To check the wiring, breathe on the sensor. The curve should move.";
  setText("wiring", wiring);
  setText("remark", project.remark);
  setText("training-failure", project.failure && `Training failed: ${project.failure}`);
  byId("download-model").hidden = !hasModel;
  showCue(project.cue);
  showTraining(project);
  showContents();
}

async function reload() {
  contents = await call("project");
  showContents();
}

function showCue(cue) {
  byId("cue").hidden = !cue;
  const step = cue?.step;
  if (step && step !== shownStep) {
    // The person's eyes are on the sample.
    if (navigator.userActivation?.hasBeenActive) navigator.vibrate?.(BUZZ_MS);
    if (!byId("project").hidden) scrollTo(0, 0);
  }
  shownStep = step;
  if (!cue) return;
  const [tone, ...titles] = CUES[step];
  byId("cue").dataset.tone = tone;
  setText("cue-title", titles[Number(contents?.plan.stays ?? 0)](cue.label));
  setText("cue-text", step === "ready" ? `${cue.text} Then tap Go.` : cue.text);
  setText("countdown", cue.seconds_left === null ? "" : clock(Math.ceil(cue.seconds_left)));
  setText("to-go", `${cue.to_go} to go`);
  byId("go").hidden = step !== "ready";
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

const opening = (tip) => tip.split(" ", 4).join(" ");

function showTraining({ step, score, cue, report }) {
  if (step && byId("training").hidden) scrollTo(0, 0);
  byId("training").hidden = !step;
  if (step) {
    setText("training-text", `${step.what}…`);
    setShare(byId("training-bar"), Math.max(step.share, 0.03));
  }
  byId("score").hidden = !score || Boolean(step || cue);
  if (!score) return;
  byId("score").dataset.tone = score.better_than_chance ? "clean" : "fault";
  setText("score-title", score.better_than_chance ? "The model is trained" : "It cannot tell them apart");
  setText("score-text", score.headline);
  const rows = Object.entries(score.by_label).map(([label, own]) => [
    label,
    `${percent(own.right)} right, ${percent(own.wrong + own.clean)} wrong`,
    own.right,
    "named",
  ]);
  fill(byId("score-labels"), rows, (row) => meter(...row));
  setText("score-method", `The rest got no name. It was scored on ${score.count} ${score.unit} that it had not learned: ${score.method}.`);
  const isNew = (warning) => !score.advice.some((tip) => opening(tip) === opening(warning));
  const tips = [...score.advice, ...score.warnings.filter(isNew), ...score.notes];
  fill(byId("advice"), tips, (tip) => element("li", {}, tip.replaceAll("`", "")));
  byId("report").href = report;
}

function showContents() {
  if (!contents || !latest) return;
  const { cue, step, can_train, failure } = latest.project;
  const isPlanning = !contents.plan || isReplanning;
  if (isPlanning && form.hidden) openForm();
  form.hidden = !isPlanning;
  byId("recording").hidden = isPlanning || Boolean(cue);
  byId("elsewhere").hidden = !contents.plan || Boolean(cue);
  byId("takes-card").hidden = !contents.takes?.length;
  if (!contents.plan) return;
  setText("wanted", contents.wanted);
  fill(byId("wanted-labels"), contents.tallies, tallyRow);
  const isEnough = contents.tallies.every(({ has, wants }) => has >= wants);
  byId("record").disabled = !latest.readings;
  byId("record").classList.toggle("primary", !isEnough);
  byId("train").classList.toggle("primary", isEnough);
  setText("record", isEnough ? "Record more" : "Record");
  byId("train").hidden = !can_train;
  byId("train").disabled = Boolean(contents.obstacle || step);
  setText("train-problem", can_train ? contents.obstacle : "This device cannot train, so use a laptop for that.");
  if (!can_train || failure) byId("elsewhere").open = true;
  fill(byId("command"), contents.command, (word) => element("span", {}, `${word} `));
  fill(byId("takes"), contents.takes, takeRow);
}

function tallyRow({ label, has, wants, days }) {
  const today = contents.plan.stays ? ` today, ${days} day${days === 1 ? "" : "s"} in all` : "";
  return meter(label, `${has} of ${wants}${today}`, has / wants, has >= wants ? "clean" : "named");
}

function takeRow([name, utcS]) {
  const label = name.split("/")[0];
  const discard = async () => {
    if (await confirmed(`Discard this take of ${label}?`, "Training will no longer use it.", "Discard")) await call("discard-take", { name });
  };
  const quiet = (text) => element("span", { className: "quiet" }, text);
  const words = element("span", {}, `${label} `, quiet(moment(utcS)), element("br", {}), quiet(name));
  return element("li", {}, words, element("button", { className: "plain", onclick: telling(discard) }, "Discard"));
}

function openForm() {
  const { plan, labels } = contents;
  const { scans, simulated } = latest.project;
  form.kind.value = (plan?.stays ?? scans) ? "stays" : "puffs";
  form.smells.value = (plan?.labels ?? (labels.length ? labels : simulated)).join(", ");
  setText("simulated", simulated.length ? `The sensor is simulated, and follows each cue by itself. It knows ${simulated.join(", ")}.` : "");
  setText("plan-problem", "");
  showLength(plan?.seconds);
}

const stays = () => form.kind.value === "stays";

function showLength(seconds) {
  const { usual, frames_in_a_stay } = latest.project;
  const stayS = Math.max(usual.stay_s, 60 * Math.ceil(frames_in_a_stay / (latest.rate_hz || 1) / 60));
  setText("length-name", stays() ? "Minutes with each smell" : "Seconds of each puff");
  form.span.value = stays() ? (seconds ?? stayS) / 60 : (seconds ?? usual.puff_s);
}

for (const choice of form.kind) choice.onchange = () => showLength();

form.onsubmit = async (event) => {
  event.preventDefault();
  const seconds = form.span.value * (stays() ? 60 : 1);
  try {
    await call("plan", { stays: stays(), labels: form.smells.value.split(/[,，、]/), seconds });
    isReplanning = false;
    await reload();
  } catch (error) {
    setText("plan-problem", error.message);
  }
};

byId("replan").onclick = () => {
  isReplanning = true;
  showContents();
};
for (const name of ["record", "go", "pause", "train"]) byId(name).onclick = telling(() => call(name));
byId("download-recordings").onclick = telling(() => download("recordings", {}, "recordings.zip"));
byId("download-model").onclick = telling(() => download("model", {}, "model.onnx"));
byId("upload").onclick = () => byId("model-file").click();
byId("model-file").onchange = telling(async () => {
  const [file] = byId("model-file").files;
  if (!file) return;
  await upload("model", file).finally(() => (byId("model-file").value = ""));
  toast("The model is accepted, and goes live in a moment.");
});
