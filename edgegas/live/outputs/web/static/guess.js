// One tap on a candidate says what the present smell really is.

import { call } from "./device.js";
import { byId, element, fill, setText, telling } from "./dom.js";
import { askLabel } from "./label.js";

// An answer is offered for Undo for this long, even if the smell has gone.
const UNDO_MS = 60_000;

let view = null;
let answer = null;

const gistOf = ({ candidates, onset_s }) => `${onset_s} ${candidates[0]}`;

export function showGuess(latest) {
  view = latest;
  const isAnswered = answer?.gist === gistOf(view);
  if (answer && !isAnswered && Date.now() - answer.ms > UNDO_MS) answer = null;
  byId("guess").hidden = !view.candidates.length || isAnswered;
  fill(byId("candidates"), view.candidates, (label) => element("button", { onclick: telling(() => save({ label })) }, label));
  byId("guessed").hidden = !answer;
  if (answer) setText("guessed-text", `Labelled ${answer.label}, for the next Learn.`);
}

async function save(typed) {
  const gist = gistOf(view);
  answer = { ...(await call("label-present", typed)), gist, ms: Date.now() };
  showGuess(view);
  byId("undo-guess").focus();
}

byId("something-else").onclick = () => askLabel({ title: "What is it really?", verb: "Save" }, save);

byId("undo-guess").onclick = telling(async () => {
  const { name } = answer;
  await call("discard", { name });
  answer = null;
  showGuess(view);
});
