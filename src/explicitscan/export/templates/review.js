"use strict";
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const page = document.body.dataset;
const duration = Number(page.duration);
const video = one("video");
const charts = one("#charts");
const form = one("#add");
const cards = () => all("#cards article");
const span = (element) => [Number(element.dataset.start), Number(element.dataset.end)];
// Verdicts belong to one list of segments in one file.
const storageKey = ["explicitscan", page.key, ...cards().map(span)].join(" ");
let position = 0;
let current = null;
let unsaved = false;

function clock(seconds) {
  const tenths = Math.floor(seconds * 10);
  const parts = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60, ((tenths % 600) / 10).toFixed(1)];
  return parts.map((part, i) => String(part).padStart(i === 2 ? 4 : 2, "0")).join(":").replace(/^00:/, "");
}

function showPosition(seconds) {
  position = Math.min(Math.max(seconds, 0), duration);
  one("#playhead").style.left = `${(100 * position) / duration}%`;
  one("#position").textContent = clock(position);
  charts.setAttribute("aria-valuenow", position);
  charts.setAttribute("aria-valuetext", clock(position));
}

function seek(seconds) {
  showPosition(seconds);
  if (!video.hidden) video.currentTime = position;
}

function seekAndShow(seconds) {
  seek(seconds);
  if (!video.hidden) video.scrollIntoView({ block: "nearest" });
}

function showPlayer(playable) {
  video.hidden = !playable;
  one("#no-video").hidden = playable;
}

function press(button, pressed = button?.getAttribute("aria-pressed") !== "true") {
  button?.setAttribute("aria-pressed", pressed);
  return pressed;
}

function setVerdict(card, verdict) {
  card.dataset.verdict = verdict;
  for (const name of ["confirm", "reject"]) press(one(`[data-act=${name}]`, card), verdict === name);
  one(".verdict", card).textContent = { confirm: "Confirmed", reject: "Rejected" }[verdict] ?? "";
}

function addCard(start, end, label) {
  const card = one("#added").content.firstElementChild.cloneNode(true);
  Object.assign(card.dataset, { start, end });
  one(".link", card).dataset.seek = start;
  one(".link", card).textContent = `${clock(start)}–${clock(end)}`;
  one(".label", card).value = one(".label", card).defaultValue = label;
  one("#cards").prepend(card);
  setVerdict(card, "confirm");
  return card;
}

function showCount() {
  const done = cards().filter((card) => card.dataset.verdict).length;
  one("#status").textContent = `${done} of ${cards().length} reviewed. Only those go into the CSV.`;
}

function changed() {
  unsaved = true;
  showCount();
  const state = cards().map((card) => [...span(card), one(".label", card).value, card.dataset.verdict ?? ""]);
  try {
    localStorage.setItem(storageKey, JSON.stringify({ rest: one("#rest").checked, cards: state }));
    unsaved = false;
  } catch {
    // Without storage, leaving the page asks first.
  }
}

function restore() {
  let state = null;
  try {
    state = page.key && JSON.parse(localStorage.getItem(storageKey));
  } catch {
    // Nothing was kept.
  }
  if (!state) return;
  one("#rest").checked = state.rest;
  for (const [start, end, label] of state.cards.slice(0, state.cards.length - cards().length).reverse()) addCard(start, end, label);
  cards().forEach((card, i) => {
    one(".label", card).value = state.cards[i][2];
    setVerdict(card, state.cards[i][3]);
  });
}

function act(card, action) {
  if (action === "reveal") return press(one(".thumbs", card));
  setVerdict(card, card.dataset.verdict === action ? "" : action);
  changed();
}

function without(ranges, holes) {
  for (const [from, to] of holes) {
    ranges = ranges.flatMap(([start, end]) => [[start, Math.min(end, from)], [Math.max(start, to), end]]).filter(([a, b]) => b > a);
  }
  return ranges;
}

function rows() {
  const kept = cards().filter((card) => card.dataset.verdict === "confirm");
  const names = (text) => text.split(/[;,|+]/).map((name) => name.trim().toLowerCase().replace(/[\s_-]+/g, "_"));
  const dropped = (card, label) => card.matches(".added") ? "" :
    names(one(".label", card).defaultValue).filter((name) => !names(label).includes(name)).join("; ");
  const found = kept.map((card) => [...span(card), one(".label", card).value, dropped(card, one(".label", card).value)]);
  // A rejected range is normal only where no other segment, and nothing unexamined, lies over it.
  const notNormal = [...cards().filter((card) => card.dataset.verdict !== "reject"), ...all("#unexamined i")].map(span);
  const rejected = cards().filter((card) => card.dataset.verdict === "reject" && !card.matches(".added"));
  const rest = one("#rest").checked ? without([[0, duration]], rejected.map(span)) : [];
  // Short pieces, so that each is a lesson of its own.
  const pieces = rest.flatMap(([start, end]) =>
    Array.from({ length: Math.ceil((end - start) / 10) }, (_, i) => [start + 10 * i, Math.min(start + 10 * i + 10, end)]));
  const normal = [
    ...rejected.flatMap((card) => without([span(card)], notNormal).map((range) => [...range, "normal", dropped(card, "")])),
    ...without(pieces, notNormal).filter(([a, b]) => b - a >= 1).map((range) => [...range, "normal", ""]),
  ];
  return [...found, ...normal].filter(([a, b]) => b - a >= 0.002).sort((a, b) => a[0] - b[0]);
}

function download() {
  const found = rows();
  if (!found.length) {
    one("#status").textContent = "Confirm, reject or add a segment first.";
    return;
  }
  // An apostrophe keeps a spreadsheet from reading a cell as a formula.
  const cell = (text) => `"${text.replace(/^(?=\s*[=+\-@'])/, "'").replaceAll('"', '""')}"`;
  const lines = found.map(([start, end, label, rejected]) =>
    [cell(page.path || page.name), cell(label), start.toFixed(3), end.toFixed(3), cell(rejected)]);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ["path,label,start,end,rejected", ...lines, ""].join("\r\n")], { type: "text/csv" }));
  link.download = `${page.name}.review.csv`;
  link.click();
  unsaved = false;
}

function startAdding() {
  one("#adding").open = true;
  form.start.value = position.toFixed(1);
  form.end.value = Math.min(Number((position + 2).toFixed(1)), duration);
  form.end.setCustomValidity("");
}

function step(by) {
  const list = cards();
  const index = current ? list.indexOf(current) + by : 0;
  list[Math.min(Math.max(index, 0), list.length - 1)]?.focus();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  p: () => video.hidden || (video.paused ? video.play().catch(() => {}) : video.pause()),
  a: () => { startAdding(); form.label.focus(); },
  c: () => current && act(current, "confirm"),
  x: () => current && act(current, "reject"),
  v: () => current && act(current, "reveal"),
  l: () => { if (current) { one(".label", current).focus(); one(".label", current).select(); } },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  if (target.matches("input:not([type=checkbox])")) {
    if (key === "Enter" || key === "Escape") target.closest("article")?.focus();
    return;
  }
  const jump = target === charts ? { ArrowLeft: -2, ArrowRight: 2, PageDown: -60, PageUp: 60, Home: -duration, End: duration }[key] : 0;
  if (jump) seek(position + jump);
  else if (key === "Enter" && target.matches("article")) seekAndShow(span(target)[0]);
  else if (Object.hasOwn(KEYS, key.toLowerCase())) KEYS[key.toLowerCase()]();
  else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-seek], [data-act]");
  const card = target.closest("article");
  if (button?.dataset.act) act(card, button.dataset.act);
  else if (button) seekAndShow(Number(button.dataset.seek));
  else if (card && !target.closest(".controls")) seek(span(card)[0]);
});

document.addEventListener("focusin", ({ target }) => { current = target.closest("article") ?? current; });

document.addEventListener("change", ({ target }) => {
  if (target.matches(".label")) {
    target.value = target.value.trim() || target.defaultValue;
    setVerdict(target.closest("article"), "confirm");
  }
  if (target.matches(".label, #rest")) changed();
});

form.addEventListener("input", () => {
  form.end.setCustomValidity(form.end.valueAsNumber > form.start.valueAsNumber ? "" : "The end must come after the start.");
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  addCard(form.start.valueAsNumber, form.end.valueAsNumber, form.label.value.trim()).focus();
  changed();
});
one("#adding summary").addEventListener("click", (event) => {
  if (one("#adding").open) return;
  event.preventDefault();
  startAdding();
});
charts.addEventListener("click", ({ clientX }) => {
  const box = charts.getBoundingClientRect();
  seek(((clientX - box.left) / box.width) * duration);
});
one("#reveal-all").addEventListener("click", ({ target }) => {
  const shown = press(target);
  for (const button of all(".thumbs")) press(button, shown);
});
one("#download").addEventListener("click", download);
one("#pick").addEventListener("change", ({ target }) => {
  if (!target.files.length) return;
  video.src = URL.createObjectURL(target.files[0]);
  showPlayer(true);
});
video.addEventListener("timeupdate", () => showPosition(video.currentTime));
video.addEventListener("error", () => showPlayer(false));
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

if (video.error) showPlayer(false);
restore();
showCount();
