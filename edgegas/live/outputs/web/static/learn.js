// Learn, what came of it, and the models that it has made.

import { call, download, upload } from "./device.js";
import { byId, confirmed, counted, element, fill, meter, percent, setShare, setText, telling, toast } from "./dom.js";
import { showLabels } from "./labels.js";

const RESULTS = {
  trained: ["clean", "It has learned a first model"],
  added: ["clean", "It has learned the new recordings"],
  retrained: ["clean", "It has learned every recording anew"],
  doubted: ["gas", "It has learned, but check these labels"],
  nameless: ["fault", "It cannot tell them apart"],
  uploaded: ["clean", "The uploaded model is accepted"],
  restored: ["clean", "That model is back"],
  offered: ["gas", "The new model is not in use yet"],
  nothing: ["gas", "Nothing could be learned"],
  failed: ["fault", "Learning failed"],
};

let shownNews = null;

export function showLearning(view, contents) {
  const { can_learn, step, is_waiting } = view.learner;
  const { goal, watched, tallies } = contents;
  const has_news = contents.has_news || watched?.seconds > 0;
  showLabels(contents);
  showStep(step);
  showNews(step ? null : contents.news, is_waiting, contents);
  showScore(contents, Boolean(step || view.project?.cue));
  showModels(contents, Boolean(step) || is_waiting);

  const isRecorded = Boolean(contents.in_use) || Object.values(goal?.has ?? {}).every((has) => has >= goal.wants);
  const isDue = watched?.is_due || (contents.has_news && isRecorded && !watched?.obstacle);
  const somethingNew = contents.in_use && contents.has_news ? "There is something new. Press Learn." : "";
  const wanted = somethingNew || (goal?.words ?? "To teach it more, label some recordings in the history.");
  setText("wanted", watched ? `${watched.words} ${somethingNew}` : wanted);
  byId("vouch").hidden = can_learn || !watched?.seconds || Boolean(watched.obstacle);
  byId("watch").hidden = !contents.watch.length || Boolean(step);
  fill(byId("watch-facts"), contents.watch, item);
  byId("learn").hidden = !can_learn;
  byId("learn").disabled = !has_news || Boolean(goal?.obstacle || watched?.obstacle || step) || is_waiting;
  byId("learn").classList.toggle("primary", isDue);
  byId("record").classList.toggle("primary", !isDue);
  const isShort = !goal && !watched && has_news && tallies.filter((each) => each.batch_has < each.batch_wants).map(({ label }) => label);
  const surer = isShort?.length ? `More of these would make it surer: ${isShort.join(", ")}.` : "";
  setText("learn-problem", can_learn ? surer : "This device cannot learn, so use a laptop for that.");

  byId("elsewhere").hidden = Boolean(view.project && (view.project.cue || !(contents.plan || contents.in_use)));
  byId("download-model").hidden = !contents.in_use;
  setText("command", contents.command.join(" "));
  if (!can_learn) byId("elsewhere").open = true;
  // On a phone, the button that led to this may be a screen away.
  const news = step ? "step" : contents.news?.kind;
  if (news && news !== shownNews && !byId("teach").hidden) scrollTo(0, 0);
  shownNews = news;
}

function showStep(step) {
  byId("step").hidden = !step;
  if (!step) return;
  setText("step-text", `${step.what}…`);
  setShare(byId("step-bar"), Math.max(step.share, 0.03));
}

const item = (text) => element("li", {}, text);

function showNews(news, isWaiting, { score, models, in_use }) {
  byId("result").hidden = !news;
  if (!news) return;
  const { kind, way, text, losses, doubts, left_out, notes, before, after } = news;
  const isLive = kind === "learned" && !isWaiting;
  const isNameless = isLive && models.some((model) => model.digest === in_use && model.gives_no_names);
  const [tone, title] = RESULTS[kind !== "learned" ? kind : isNameless ? "nameless" : doubts.length ? "doubted" : way];
  byId("result").dataset.tone = tone;
  setText("result-title", title);
  byId("offer").hidden = kind !== "offered";
  const unlearned = left_out ? [`${counted(left_out, "recording")} could not be learned, and the list below says why.`] : [];
  fill(byId("result-points"), [...(kind === "offered" ? losses : []), ...doubts, ...unlearned], item);
  const row = (name, { right, wrong }, tone) => [name, `${percent(right)} right, ${percent(wrong)} wrong`, right, tone];
  fill(byId("result-scores"), before ? [row("Before", before, "waiting"), row("After", after, "clean")] : [], (each) => meter(...each));
  const fate = isWaiting ? "It goes live as soon as the present window has its verdict." : "It is in use now.";
  const hasChanged = ["learned", "uploaded", "restored"].includes(kind);
  setText("result-text", hasChanged ? `${isLive && score ? score.headline : ""} ${fate}`.trim() : text);
  const method = "The scores count the names that were given to recordings that the model had not learned from.";
  fill(byId("result-notes"), before ? [method, ...notes] : notes, item);
}

const opening = (tip) => tip.split(" ", 4).join(" ");

function showScore({ score, report }, isBusy) {
  byId("score").hidden = !score || isBusy;
  if (!score) return;
  setText("score-text", score.headline);
  const rows = Object.entries(score.by_label).map(([label, own]) => [
    label,
    `${percent(own.right)} right, ${percent(own.wrong + own.clean)} wrong`,
    own.right,
    "named",
  ]);
  fill(byId("score-labels"), rows, (row) => meter(...row));
  setText("score-method", `The rest got no name. It was scored on ${score.count} ${score.unit} that it had not learned: ${score.method}.`);
  fill(byId("score-asides"), score.asides, item);
  const isNew = (warning) => !score.advice.some((tip) => opening(tip) === opening(warning));
  fill(byId("advice"), [...score.advice, ...score.warnings.filter(isNew), ...score.notes], item);
  byId("report").hidden = !report;
  byId("report").href = report ?? "";
}

function showModels({ models, in_use }, isBusy) {
  byId("models-card").hidden = !models.length;
  const rows = models.map((model) => ({ ...model, isInUse: model.digest === in_use, isBusy }));
  fill(byId("models"), rows, modelRow);
}

function modelRow({ digest, made, labels, accuracy, gives_no_names, isInUse, isBusy }) {
  const date = made ? new Date(made).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }) : "Undated";
  const score = accuracy === null ? "It has no score." : `Its best guess was ${percent(accuracy)} right on recordings that it had not learned.`;
  const restore = async () => {
    const effect = "Your recordings stay as they are, and the model in use stays in this list.";
    if (await confirmed(`Go back to the model of ${date}?`, effect, "Restore")) await call("restore", { name: digest });
  };
  return element(
    "li",
    {},
    element("h3", {}, date),
    element("p", {}, labels.join(", ")),
    element("p", { className: "quiet" }, gives_no_names ? "It gives no names." : score),
    isInUse ? element("p", { className: "taught" }, "In use") : element("button", { onclick: telling(restore), disabled: isBusy }, "Restore…"),
  );
}

for (const name of ["learn", "vouch", "accept", "decline"]) byId(name).onclick = telling(() => call(name));
byId("download-recordings").onclick = telling(() => download("recordings", {}, "recordings.zip"));
byId("download-model").onclick = telling(() => download("model", {}, "model.onnx"));
byId("upload").onclick = () => byId("model-file").click();
byId("model-file").onchange = telling(async () => {
  const [file] = byId("model-file").files;
  if (!file) return;
  toast("Checking the model…");
  await upload("model", file).finally(() => (byId("model-file").value = ""));
  toast("");
});
