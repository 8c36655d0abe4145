// Talking to the device.

import { confirmed, toast } from "./dom.js";
import { accept, refuse, secret, workingSecret } from "./secret.js";

// It sends a view twice a second, so this much silence means that something is wrong.
const SILENCE_MS = 3000;
const RETRY_MS = 1000;
const UNAUTHORISED = 401;
const IN_DOUBT = 428;

const headers = (key) => ({ "X-Edgegas": key || "page" });

async function post(path, body) {
  const request = { method: "POST", headers: headers(workingSecret()), body };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("The device cannot be reached.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

/** Where the device doubts a label, the person is asked again. */
export async function call(name, values = {}) {
  try {
    return await (await post(name, JSON.stringify(values))).json();
  } catch (error) {
    if (error.status !== IN_DOUBT) throw error;
    if (!(await confirmed("Was it really nothing?", error.message, "It was nothing"))) throw new Error("Nothing was labelled.");
    return call(name, values.typed ? { ...values, typed: { ...values.typed, is_sure: true } } : { is_sure: true });
  }
}

export const upload = (name, file) => post(`upload/${name}`, file);

export async function download(name, values, fileName) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await post(`download/${name}`, JSON.stringify(values))).blob());
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** For ever. `onLink` gets "connecting", "live", "lost" or "locked". */
export async function watch(onView, onLink) {
  for (;;) {
    // A browser has only six connections to a host, so a hidden tab gives up its own.
    while (document.hidden) {
      onLink("connecting");
      await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    }
    const link = await follow(onView, onLink).catch(() => "lost");
    if (document.hidden) continue;
    onLink(link);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function follow(onView, onLink) {
  const stop = new AbortController();
  const giveUpSoon = () => setTimeout(() => stop.abort(), SILENCE_MS);
  let timer = giveUpSoon();
  try {
    const key = secret();
    const response = await fetch("api/now", { headers: headers(key), signal: stop.signal });
    if (response.status === UNAUTHORISED) {
      if (refuse(key)) toast("That link is wrong or out of date, and was not kept.");
      return secret() && secret() !== key ? "connecting" : "locked";
    }
    if (!response.ok) return "lost";
    accept(key);
    let isFirst = true;
    for await (const line of linesOf(response)) {
      if (document.hidden) break;
      if (secret() !== key) return "connecting";
      clearTimeout(timer);
      timer = giveUpSoon();
      onLink("live");
      onView(JSON.parse(line), isFirst);
      isFirst = false;
    }
    return "lost";
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    yield* lines;
  }
}
