// The Update page.

import { call, download } from "./device.js";
import { byId, confirmed, element, fill, meter, percent, setShare, setText, telling } from "./dom.js";

const RESULTS = {
  updated: ["clean", "The model is updated"],
  unconfirmed: ["gas", "The model is updated, but check its labels"],
  older: ["clean", "The previous model is back"],
  newer: ["clean", "The newer model is back"],
  refused: ["fault", "The update was refused"],
  failed: ["fault", "The update failed"],
};

let batchSize = 0;
let shownNews = null;

export function showModel(model) {
  batchSize = model.batch_size;
  const short = model.tallies.filter(({ has, wants }) => has < wants).map(({ label }) => label);
  let text = "The batch has enough of everything.";
  if (short.length) text = `You can update now, but more of these would make it surer: ${short.join(", ")}.`;
  if (!batchSize) text = "The next batch is empty. Label some recordings in the history, and they will count here.";
  setText("batch-text", text);
  fill(byId("batches"), model.batches, batchRow);
}

function batchRow({ name, added, counts, gain, is_first }) {
  const date = new Date(added).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const source = name.startsWith("taught-") ? "labelled on this page" : `from “${name}”`;
  const recordings = Object.values(counts).reduce((sum, count) => sum + count, 0);
  return element(
    "li",
    {},
    element("h3", {}, is_first ? "First training" : "Update"),
    element("p", { className: "quiet" }, date),
    element("p", { className: "quiet" }, `${recordings} recording${recordings === 1 ? "" : "s"}, ${source}`),
    gain && element("p", {}, gain),
  );
}

export function showUpdater({ can_train, can_restore, step, result, is_waiting }) {
  byId("run-update").hidden = !can_train;
  byId("laptop").hidden = can_train;
  byId("download-batch").classList.toggle("primary", !can_train);
  byId("run-update").disabled = !batchSize || Boolean(step) || is_waiting;
  byId("download-batch").disabled = !batchSize;
  byId("restore").disabled = !can_restore || Boolean(step);

  byId("step").hidden = !step;
  if (step) {
    setText("step-text", `${step.what}…`);
    setShare(byId("step-bar"), Math.max(step.share, 0.03));
  }

  byId("result").hidden = !result;
  if (result) showResult(result, is_waiting);
  // On a phone, the button that led to this may be a screen away.
  const news = step ? "step" : result?.kind;
  if (news && news !== shownNews && !byId("update").hidden) scrollTo(0, 0);
  shownNews = news;
}

function showResult({ kind, text, outcome, notes }, isWaiting) {
  const [tone, title] = RESULTS[kind];
  const { before = null, after, wrong_before, wrong_after, can_force } = outcome ?? {};
  const fate = isWaiting ? "It goes live as soon as the present window has its verdict." : "It is in use now.";
  byId("result").dataset.tone = tone;
  byId("force").hidden = !can_force;
  setText("result-title", title);
  const scores = [
    ["Before", `${percent(before)} right, ${percent(wrong_before)} wrong`, before, "waiting"],
    ["After", `${percent(after)} right, ${percent(wrong_after)} wrong`, after, "clean"],
  ];
  fill(byId("scores"), before === null ? [] : scores, (row) => meter(...row));
  setText("result-text", tone === "fault" ? `${text} The model is unchanged.` : fate);
  const method = "The scores count the names that were given to recordings that the model had not learned from.";
  fill(byId("result-notes"), before === null ? notes : [method, ...notes], (note) => element("li", {}, note));
}

byId("run-update").onclick = telling(() => call("update"));

byId("download-batch").onclick = telling(() => download("batch", {}, "batch.zip"));

byId("force").onclick = telling(async () => {
  const warning = "A wrong label teaches the model a wrong name. You can restore the present model afterwards.";
  if (await confirmed("Add this batch anyway?", warning, "Add it")) await call("update", { force: true });
});

byId("restore").onclick = telling(async () => {
  const effect = "The model changes places with the one that it replaced, which after a restore is the newer one. Restoring again undoes this.";
  if (await confirmed("Restore the other model?", effect, "Restore")) await call("restore");
});
