// The conversation: what the visitor does, and what the page remembers.

import { Problem, credentials, fetchJson, fetchParts } from "./api.js";
import { play, record } from "./sound.js";
import { $, renderTurn } from "./turn.js";
import { setLanguage, words } from "./words.js";

const MAX_TURNS = 200; // as many as the server would replay
const STORAGE_KEY = `jumpseat ${location.pathname}`;

// The tab's storage outlives a reload, and leaves nothing behind for the next visitor.
const session = { key: "", aloud: true, edition: "", turns: [], ...readSession() };
let guide = null;
let activity = new AbortController();
let recording = null;

function readSession() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null; // the browser forbids storage
  }
}

function saveSession() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(session));
  } catch {
    // Storage is forbidden or full, which costs only the conversation after a reload.
  }
}

function setStatus(text, problem = false) {
  $("#status").textContent = text;
  $("#status").classList.toggle("problem", problem);
}

// Aborts the current task, here and on the server, and runs `task` in its place.
async function startTask(task, keepStatus = false) {
  activity.abort();
  const { signal } = (activity = new AbortController());
  const focused = document.activeElement;
  $("#retry").hidden = true;
  if (!keepStatus) setStatus("");
  try {
    await task(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Problem)) reportError(error);
    setStatus(error instanceof Problem ? error.message : words.failed, true);
    if (error.status === 401) return showLock(true);
    $("#retry").hidden = error.status === 400;
    $("#retry").onclick = () => startTask(task);
  }
  if (!focused.checkVisibility() && [focused, document.body].includes(document.activeElement)) {
    ($("#retry:not([hidden])") ?? $("main")).focus({ preventScroll: true });
  }
}

function showLock(locked) {
  $("#unlock").hidden = !locked;
  $("#ask").hidden = locked;
  if (locked) $("#key").focus();
}

async function connect(signal) {
  credentials.key = session.key;
  guide = await fetchJson("guide", null, signal);
  setLanguage(guide.language);
  showLock(false);
  $("#product").textContent = guide.product || words.title;
  document.title = [guide.product, words.title].filter(Boolean).join(" · ");
  document.body.classList.toggle("mute", !guide.speaks);
  // In another edition, the same number of "next"s may lead to another step.
  if (session.edition !== guide.edition) Object.assign(session, { edition: guide.edition, turns: [] });
  showConversation();
}

function showConversation() {
  $("#turns").replaceChildren();
  session.turns.forEach(showTurn);
  showControls();
  $("#turns").lastElementChild?.scrollIntoView({ block: "start" });
  saveSession();
}

function showTurn(turn) {
  for (const choice of document.querySelectorAll(".choices button")) choice.remove();
  if (turn.unseen) return null;
  const element = renderTurn(turn, say);
  $(".listen", element).onclick = () =>
    element.matches(".speaking")
      ? activity.abort()
      : startTask((signal) => speak(element, turn.text, signal));
  $("#turns").append(element);
  return element;
}

// Back and Next follow the procedure, whatever the latest reply was.
function showControls() {
  const reply = session.turns.at(-1)?.reply;
  const steps = reply?.steps;
  const more = steps?.more || (reply?.more && !offersSomething(reply));
  $("#welcome").hidden = Boolean($("#turns").firstChild);
  $("#steps").hidden = !steps && !more;
  $("#back").hidden = $("#steps label").hidden = !steps;
  $("#next").ariaDisabled = String(!more); // a disabled button would lose the focus
  if (!steps) return;
  $("#place").textContent = words.place(steps.numbers.join("–"), steps.last);
  Object.assign($("progress"), { max: steps.last, value: steps.numbers.at(-1) });
}

// After such a reply, "next" would accept the offer.
const offersSomething = (reply) => ["clarify", "command", "emergency"].includes(reply.act);

async function exchange(question, signal, unseen = false) {
  if (!guide) await connect(signal);
  setStatus(words.searching);
  const messages = session.turns.flatMap((turn) => [
    { role: "user", content: turn.question },
    { role: "assistant", content: turn.text },
  ]);
  messages.push({ role: "user", content: question });
  const { choices, ...reply } = await fetchJson("chat/completions", { messages }, signal);
  signal.throwIfAborted();
  if (reply.system_fingerprint !== session.edition) {
    await connect(signal);
    const turn = await exchange(question, signal, unseen);
    setStatus(words.updated);
    return turn;
  }
  const text = choices[0].message.content; // empty after "stop"
  const turn = { question, text, reply, unseen: unseen || !text };
  session.turns = [...session.turns, turn].slice(-MAX_TURNS);
  saveSession();
  setStatus("");
  return turn;
}

async function ask(question, signal) {
  const turn = await exchange(question, signal);
  if ($("#question").value.trim() === question) $("#question").value = "";
  const element = showTurn(turn);
  showControls();
  if (!element) return;
  if (document.activeElement === document.body) element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "start" });
  // As a task of its own, so that trying it again does not ask again, and skip a step.
  if (session.aloud && guide.speaks) startTask((own) => speak(element, turn.text, own), true);
}

const say = (question) => startTask((signal) => ask(question, signal));

async function goOn(signal) {
  if (offersSomething(session.turns.at(-1).reply)) await exchange(words.no, signal, true);
  await ask(words.next, signal);
}

async function speak(element, input, signal) {
  const mark = (speaking) => {
    element.classList.toggle("speaking", speaking);
    $(".listen", element).textContent = speaking ? words.stop : words.listen;
  };
  mark(true);
  signal.addEventListener("abort", () => mark(false));
  try {
    await play($("#voice"), fetchParts("audio/speech", { input }, signal), signal);
  } catch (error) {
    throw error.status === 401 ? error : new Problem(words.noSound);
  } finally {
    if (!signal.aborted) mark(false);
  }
}

async function listen(signal) {
  if (!navigator.mediaDevices) throw new Problem(words.insecure, 400);
  const button = $("#microphone");
  const mark = (on) => {
    recording = on ? new AbortController() : null;
    button.ariaPressed = String(on);
  };
  mark(true);
  setStatus(words.listening);
  const done = AbortSignal.any([signal, recording.signal]);
  const file = await record(done, (level) => button.style.setProperty("--level", level))
    .catch(() => {
      throw new Problem(words.noMicrophone);
    })
    .finally(() => mark(false));
  signal.throwIfAborted();
  if (!file.size) throw new Problem(words.notHeard);
  setStatus(words.transcribing);
  const form = new FormData();
  form.append("file", file, "question");
  const { text } = await fetchJson("audio/transcriptions", form, signal);
  if (!text) throw new Problem(words.notHeard);
  say(text);
}

$("#ask").onsubmit = (event) => {
  event.preventDefault();
  const question = $("#question").value.trim();
  if (question) say(question);
};
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  session.key = $("#key").value.trim();
  startTask(connect);
};
$("#next").onclick = () => $("#next").ariaDisabled === "true" || startTask(goOn);
$("#back").onclick = () => say(words.back);
$("#microphone").onclick = () => (recording ? recording.abort() : startTask(listen));
$("#aloud").onclick = () => {
  $("#aloud").ariaPressed = String((session.aloud = !session.aloud));
  if ($(".speaking")) activity.abort();
  saveSession();
};
$("#clear").onclick = () =>
  startTask(() => {
    session.turns = [];
    showConversation();
  });

$("#aloud").ariaPressed = String(session.aloud);
setLanguage("en");
startTask(connect);
