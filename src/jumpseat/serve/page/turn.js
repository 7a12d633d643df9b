// One turn of the conversation as elements. Every text goes in as text, never as markup.

import { fetchPictureUrl } from "./api.js";
import { words } from "./words.js";

const STEP_NUMBER = /^\s*\d+\. /;

export const $ = (selector, within = document) => within.querySelector(selector);

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// `choose` is called with what a tapped choice says to the guide.
export function renderTurn({ question, reply }, choose) {
  const turn = $("#turn").content.firstElementChild.cloneNode(true);
  turn.dataset.act = reply.act;
  $(".question", turn).textContent = question;
  if (reply.act === "emergency") {
    Object.assign($(".banner", turn), { hidden: false, textContent: words.emergency });
    $(".card", turn).setAttribute("role", "alert");
  }
  $(".answer", turn).append(...reply.segments.map(renderSegment));
  for (const [label, said = label] of listChoices(reply)) {
    $(".choices", turn).append(create("button", { onclick: () => choose(said) }, label));
  }
  $(".pictures", turn).append(...reply.pictures.map(renderPicture));
  if (reply.origin !== "quoted" && reply.act === "answer") {
    $(".sources", turn).append(create("li", {}, words[reply.origin]));
  }
  $(".sources", turn).append(...reply.sources.map(renderSource));
  $(".listen", turn).textContent = words.listen;
  return turn;
}

function renderSegment({ kind, text }) {
  const number = kind === "step" && text.match(STEP_NUMBER)?.[0];
  const parts = number ? [create("b", {}, number), create("span", {}, text.slice(number.length))] : [text];
  const paragraph = create("p", { className: kind }, ...parts);
  if (kind === "warning") {
    paragraph.setAttribute("role", "note");
    paragraph.ariaLabel = words.warning;
  }
  return paragraph;
}

// Returns each choice's label, and what it says if that differs.
function listChoices({ act, more, reply_choices: choices }) {
  if (more && (act === "emergency" || act === "command")) return [[words.fromManual, words.next]];
  if (choices.length === 1) return [[choices[0]], [words.no]];
  return choices.map((choice) => [choice]);
}

function renderPicture({ path, caption, legend }) {
  const image = create("img", { alt: caption || words.picture, hidden: true });
  const lines = [caption, ...legend].filter(Boolean).map((line) => create("div", {}, line));
  const figure = create("figure", {}, image, create("figcaption", { dir: "auto" }, ...lines));
  image.onerror = () => image.replaceWith(words.noPicture);
  fetchPictureUrl(path).then((src) => Object.assign(image, { src, hidden: false }), image.onerror);
  return figure;
}

function renderSource({ file, page, page_label: label, section }) {
  const item = create("li", { title: file }, section.split(" > ").slice(-2).join(" › ") || file);
  if (label || page) item.prepend(create("b", {}, words.page(label || page)), " ");
  return item;
}
