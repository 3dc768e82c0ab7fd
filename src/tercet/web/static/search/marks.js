// Hits marked as relevant. They stay in this browser, by index and query, until they are cleared.

import { current, go, refined } from "./address.js";
import { ask } from "./api.js";
import { $, count, failure, fill, h } from "./dom.js";

const MOST_TO_LEARN_FROM = 50;
let storageKey;
let unsaved; // holds the marks where the browser will not

function load() {
  try {
    return unsaved ?? new Map(JSON.parse(localStorage.getItem(storageKey)));
  } catch {
    return new Map();
  }
}

function save(marks) {
  try {
    localStorage.setItem(storageKey, JSON.stringify([...marks]));
  } catch {
    unsaved = marks;
  }
  showMarks();
}

function set(query, ids) {
  const marks = load();
  if (ids.length) marks.set(query, ids);
  else marks.delete(query);
  save(marks);
}

const markedFor = (query) => load().get(query) ?? [];

export function keepMarksFor(index) {
  storageKey = `tercet marks ${index.name}`;
  addEventListener("storage", showMarks);
}

export function markButton(id) {
  const { q } = current();
  function toggle() {
    const ids = markedFor(q);
    set(q, ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);
  }
  const attributes = { "data-id": id, "aria-pressed": markedFor(q).includes(id), onclick: toggle };
  return h("button.quiet.mark", attributes, "Relevant");
}

async function download(file, name) {
  const judged = [...load()].map(([query, relevant]) => ({ query, relevant }));
  const headers = { "content-type": "application/json" };
  try {
    const files = await ask("judgements", {}, { method: "POST", headers, body: JSON.stringify(judged) });
    const href = URL.createObjectURL(new Blob([files[file]], { type: "text/plain" }));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    fill($("trouble"));
  } catch (error) {
    fill($("trouble"), failure(error, () => download(file, name))).scrollIntoView();
  }
}

export function showMarks() {
  const { q } = current();
  const marks = load();
  const ids = marks.get(q) ?? [];
  for (const button of document.querySelectorAll("button.mark")) {
    button.setAttribute("aria-pressed", ids.includes(button.dataset.id));
  }
  // Only the default ranker is sure to learn from marks.
  const again = () => go(refined({ relevant: ids.slice(-MOST_TO_LEARN_FROM), ranker: "" }));
  const all = `${count([...marks.values()].flat().length, "mark")} in ${count(marks.size, "topic")}`;
  const clearAll = () => confirm(`Clear ${all}? This cannot be undone.`) && save(new Map());
  const bar = $("marks");
  const shown = JSON.stringify([q, ids, all]);
  if (bar.dataset.shown === shown) return; // its buttons keep the focus
  bar.dataset.shown = shown;
  fill(bar,
    h("span", {}, q ? `${ids.length} marked` : all),
    q && h("button.primary", { onclick: again }, "Search again"),
    h("button", { title: `Export ${all}`, onclick: () => download("qrels", "qrels.txt") }, "Export qrels"),
    h("button", { title: "Export the queries that the qrels judge", onclick: () => download("topics", "topics.tsv") }, "Topics"),
    h("button.quiet", { onclick: q ? () => set(q, []) : clearAll }, "Clear"),
  ).hidden = !(q ? ids.length : marks.size);
}
