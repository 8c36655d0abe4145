// One tap on a candidate says what the present smell really is.

import { call } from "./device.js";
import { byId, element, fill, setText, telling } from "./dom.js";
import { askLabel } from "./label.js";

// An answer is offered for Undo for this long, even if the smell has gone.
const UNDO_MS = 60_000;

let view = null;
let answer = null;

const gistOf = (guess) => `${guess?.onset_s} ${guess?.candidate}`;

export function showGuess(latest) {
  view = latest;
  // A watch's next alarm may have the same candidates as the one that was answered.
  if (answer && view.headline.tone === "clean") answer.gist = null;
  const isAnswered = answer?.gist === gistOf(view.guess);
  if (answer && !isAnswered && Date.now() - answer.ms > UNDO_MS) answer = null;
  byId("guess").hidden = !view.guess || isAnswered;
  byId("guess-hint").hidden = !view.candidates.length;
  byId("something-else").className = view.candidates.length ? "plain" : "";
  setText("something-else", view.candidates.length ? "Something else…" : "What is this?");
  fill(byId("candidates"), view.candidates, (label) => element("button", { onclick: telling(() => save(view.guess, { label })) }, label));
  byId("guessed").hidden = !answer;
  if (answer) setText("guessed-text", `Labelled ${answer.label}, for the next Learn.`);
}

async function save(guess, typed) {
  answer = { ...(await call("label-guess", { guess, typed })), gist: gistOf(guess), ms: Date.now() };
  showGuess(view);
  byId("undo-guess").focus();
}

byId("something-else").onclick = () => {
  const { guess } = view; // the smell may change while the person types
  askLabel({ title: guess.candidate ? "What is it really?" : "What is this?", verb: "Save" }, (typed) => save(guess, typed));
};

byId("undo-guess").onclick = telling(async () => {
  const { name } = answer;
  await call("discard", { name });
  answer = null;
  showGuess(view);
});
