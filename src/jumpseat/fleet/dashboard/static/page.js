// Every page works without this. It adds live updates, chart tooltips and keyboard shortcuts.
"use strict";

const POLL_MS = 1500;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const live = document.getElementById("live");
const serverHtml = new WeakMap(); // each region as the server sent it, before any <details> was opened
let paused = false;

// What someone is reading, selecting or about to click must not move.
function isInUse(region) {
  const selection = getSelection();
  return (
    region.contains(document.activeElement) ||
    region.querySelector("[data-hold]:hover, details[open]") ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

function remember(page) {
  for (const region of all("[data-live]", page)) serverHtml.set(region, region.outerHTML);
}

// Returns "Held" if a part that is in use lags behind the server.
async function refresh() {
  const reply = await fetch(location.href);
  if (reply.redirected) location.reload(); // the session has ended
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const waiting = [];
  remember(page);
  for (const fresh of all("[data-live]", page)) {
    const region = document.getElementById(fresh.id);
    if (!region || serverHtml.get(region) === serverHtml.get(fresh)) continue;
    if (isInUse(region)) waiting.push([region, fresh.textContent]);
    else region.replaceWith(fresh);
  }
  return waiting.some(([region, text]) => region.textContent !== text) ? "Held" : "Live";
}

function showLive(state) {
  live.textContent = state;
  live.dataset.state = state;
}

async function poll() {
  if (!paused && !document.hidden) {
    const state = await refresh().catch(() => "Offline");
    if (!paused) showLive(state);
  }
  setTimeout(poll, POLL_MS);
}

if (live && all("[data-live]").length > 1) {
  remember(document);
  live.hidden = false;
  live.addEventListener("click", () => showLive((paused = !paused) ? "Paused" : "Live"));
  showLive("Live");
  setTimeout(poll, POLL_MS);
}

function showReading(plot, slot) {
  plot.querySelector(".read")?.classList.remove("read");
  slot?.classList.add("read");
  plot.querySelector("output").textContent = slot?.dataset.reading ?? "";
}

function findNeighbour(items, current, by) {
  const at = items.indexOf(current);
  return at < 0 ? items.at(by > 0 ? 0 : -1) : (items[at + by] ?? current);
}

for (const [name, shows] of [["pointerover", true], ["pointerout", false], ["focusout", false]]) {
  document.addEventListener(name, ({ target, pointerType }) => {
    const plot = target.closest(".plot");
    if (plot && (shows || pointerType !== "touch")) showReading(plot, shows ? target.closest(".slot") : null);
  });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const item = target.closest("[data-item]");
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  if (target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches(".plot") && (key === "ArrowLeft" || key === "ArrowRight")) {
    showReading(target, findNeighbour(all(".slot", target), target.querySelector(".read"), key === "ArrowLeft" ? -1 : 1));
  } else if (key === "j" || key === "k") {
    findNeighbour(all("[data-item]"), item, key === "j" ? 1 : -1)?.focus();
  } else if (key === "/" && document.querySelector("[type=search]")) {
    document.querySelector("[type=search]").focus();
  } else if (item && (key === "a" || key === "d")) {
    item.querySelector(`[data-key=${key}]`)?.click();
  } else return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else if (event.target.method === "post" && !usedPointer) {
    const place = all("article").indexOf(event.target.closest("article"));
    sessionStorage.setItem("focus", JSON.stringify([location.pathname, place]));
  }
});

// After an action by keyboard, the focus returns to the same place in the list, or to the notice.
const [actedOn, place] = JSON.parse(sessionStorage.getItem("focus")) ?? [];
sessionStorage.removeItem("focus");
if (actedOn && !document.querySelector("[autofocus]")) {
  const items = actedOn === location.pathname && place >= 0 ? all("article") : [];
  const item = items[place] ?? items.at(-1) ?? document.querySelector("[role=alert], [role=status], h1");
  const target = item?.matches("[data-item]") ? item : (item?.querySelector("button") ?? item);
  if (target && !target.matches("button, [tabindex]")) target.tabIndex = -1;
  target?.focus();
}

// A choice made with the keyboard waits for Apply, since each arrow key would load a page.
let usedPointer = false;
document.addEventListener("pointerdown", () => (usedPointer = true));
document.addEventListener("keydown", () => (usedPointer = false));
document.addEventListener("change", ({ target }) => {
  if (usedPointer && target.matches(".filters select")) target.form.requestSubmit();
});

// An answer is read against the manual at each pause in typing.
const conflict = document.getElementById("conflict");
let typing;
conflict?.closest("form").addEventListener("input", ({ target, currentTarget: form }) => {
  if (!target.matches("textarea")) return;
  clearTimeout(typing);
  const own = (typing = setTimeout(async () => {
    const body = new URLSearchParams(new FormData(form));
    const reply = await fetch(`/corrections/check${location.search}`, { method: "POST", body }).catch(() => null);
    const text = reply?.ok ? await reply.text() : null;
    if (text === null || own !== typing) return;
    conflict.querySelector("output").textContent = text;
    conflict.hidden = !text;
  }, 700));
});
