// A conversation with the guide, through the same API that any client uses.

import { play, record } from "./sound.js";

const ORIGINS = {
  quoted: "Quoted from",
  approved: "The maker's own answer",
  generated: "Worded from",
};
const LINE_START = /(?<=[.:!?] )(?=\d{1,2}\. |(?:Warning|Caution|Note): )/;
const $ = (selector, within = document) => within.querySelector(selector);
const messages = [];
let activity = new AbortController();
let recording = null;

function setStatus(text, problem = false) {
  $("#status").textContent = text;
  $("#status").classList.toggle("problem", problem);
}

// Aborts the current task, here and on the server, and runs `task` in its place.
async function startTask(task) {
  activity.abort();
  const { signal } = (activity = new AbortController());
  try {
    await task(signal);
  } catch (error) {
    if (!signal.aborted) setStatus(error.message, true);
  }
}

async function callApi(path, body, signal) {
  const headers = { Authorization: `Bearer ${$("#key").value.trim()}` };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const request = { method: body ? "POST" : "GET", headers, body, signal };
  const response = await fetch(`v1/${path}`, request).catch(() => {
    throw new Error("The guide cannot be reached. Is its server still running?");
  });
  const locked = response.status === 401;
  $("#unlock").hidden = !locked;
  $("#ask").hidden = locked;
  if (locked && !$("#key").value) throw new Error("This guide needs its API key.");
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

async function connect(signal) {
  const { data } = await (await callApi("models", null, signal)).json();
  $("#name").textContent = data[0].id;
  setStatus("");
}

async function ask(question, signal) {
  setStatus("Looking in the manual…");
  const asked = { role: "user", content: question };
  const response = await callApi("chat/completions", { messages: [...messages, asked] }, signal);
  const reply = await response.json();
  messages.push(asked, reply.choices[0].message);
  if ($("#question").value.trim() === question) $("#question").value = "";
  setStatus("");
  if (!reply.choices[0].message.content) return; // the visitor said "stop"
  const turn = showTurn(question, reply);
  if ($("#aloud").checked) await speak(turn, signal);
}

function showTurn(question, reply) {
  const turn = $("#turn").content.firstElementChild.cloneNode(true);
  turn.classList.toggle("declined", reply.declined);
  $(".question", turn).textContent = question;
  for (const text of reply.choices[0].message.content.split(LINE_START)) {
    $(".answer", turn).append(Object.assign(document.createElement("span"), { textContent: text }));
  }
  $("h3", turn).textContent = ORIGINS[reply.origin];
  $("aside", turn).hidden = !reply.sources.length && reply.origin !== "approved";
  for (const { file, page, section } of reply.sources) {
    const [item, place] = ["li", "small"].map((tag) => document.createElement(tag));
    place.textContent = page ? `${file}, page ${page}` : file;
    item.append(section.replaceAll(" > ", " › "), place);
    $(".sources", turn).append(item);
  }
  for (const earlier of document.querySelectorAll(".next")) earlier.hidden = true;
  $(".next", turn).hidden = !reply.more;
  $(".next", turn).onclick = () => startTask((signal) => ask("Next", signal));
  $(".listen", turn).onclick = () =>
    turn.matches(".speaking") ? activity.abort() : startTask((signal) => speak(turn, signal));
  $("#welcome").hidden = true;
  $("#turns").append(turn);
  turn.scrollIntoView({ block: "nearest" });
  return turn;
}

async function speak(turn, signal) {
  const mark = (speaking) => {
    turn.classList.toggle("speaking", speaking);
    $(".listen", turn).textContent = speaking ? "Stop" : "Listen";
  };
  setStatus("");
  mark(true);
  signal.addEventListener("abort", () => mark(false));
  try {
    const input = $(".answer", turn).textContent;
    const response = await callApi("audio/speech", { input }, signal);
    await play($("#voice"), response, signal);
  } finally {
    if (!signal.aborted) mark(false);
  }
}

async function listen(signal) {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers allow the microphone on localhost or HTTPS only. Type instead.");
  }
  const button = $("#microphone");
  const mark = (on) => {
    recording = on ? new AbortController() : null;
    button.classList.toggle("recording", on);
    button.textContent = on ? "Done" : "Speak";
  };
  mark(true);
  setStatus("Listening…");
  const done = AbortSignal.any([signal, recording.signal]);
  const file = await record(done, (level) => button.style.setProperty("--level", level))
    .catch(() => {
      throw new Error("The microphone cannot be used. Allow it for this page, or type instead.");
    })
    .finally(() => mark(false));
  signal.throwIfAborted();
  setStatus("Making out the words…");
  const form = new FormData();
  form.append("file", file, "question");
  const { text } = await (await callApi("audio/transcriptions", form, signal)).json();
  if (!text) throw new Error("No question was heard. Try again, closer to the microphone.");
  await ask(text, signal);
}

$("#ask").onsubmit = (event) => {
  event.preventDefault();
  startTask((signal) => ask($("#question").value.trim(), signal));
};
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  startTask(connect);
};
$("#microphone").onclick = () => (recording ? recording.abort() : startTask(listen));
$("#aloud").onchange = () => $(".speaking") && activity.abort();
startTask(connect);
