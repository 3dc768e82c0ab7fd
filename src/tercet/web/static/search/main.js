// Shows whatever the address says.

import { current, follows, go, refined } from "./address.js";
import { ask, loader } from "./api.js";
import "./box.js";
import { $, count, failure, fill, h } from "./dom.js";
import { offerFilters } from "./filters.js";
import { keepMarksFor, showMarks } from "./marks.js";
import { showOverview, showPassages } from "./overview.js";
import { showDocument } from "./reader.js";
import { showResults } from "./results.js";

let index;
let shownQuery;

const loadIndex = loader({
  load: (_, options) => ask("index", {}, options),
  show(reply) {
    const first = !index;
    index = reply;
    offerFilters(index);
    fill($("collection"), h("b", { dir: "auto" }, index.name), ` · ${count(index.documents, "document")}`);
    if (!first) return;
    const options = () => index.rankers.map((name) => h("option", {}, name));
    fill($("ranker"), options());
    fill($("versus"), h("option", { value: "" }, "none"), options());
    fill($("trouble"));
    keepMarksFor(index);
    render();
  },
  failed: (error, retry) => index || fill($("trouble"), failure(error, retry)),
});

/** Asking for the same address `again` reloads it, since the index may have changed. */
function render(again = false) {
  const state = current();
  const { q, where, drop, relevant, page, versus, term } = state;
  document.title = q ? `${q} – Tercet` : "Tercet";
  document.body.classList.toggle("home", !q);
  document.body.classList.toggle("comparing", Boolean(versus));
  $("welcome").hidden = Boolean(q);
  $("found").hidden = !q;
  if (q !== shownQuery) {
    $("query").value = shownQuery = q;
    if (!q) $("query").focus();
  }
  if (!index) return;

  const ranker = state.ranker || index.rankers[0];
  $("ranker").value = ranker;
  $("versus").value = versus;
  const rankers = versus ? [ranker, versus] : [ranker];
  const summarised = q && !versus ? { q, where, relevant } : null;
  showResults(q ? { q, where, drop, relevant, page, rankers } : null, again);
  showOverview(summarised, again);
  showPassages(summarised && term ? { ...summarised, term } : null);
  showDocument(state, index);
  showMarks();
}

function useKey({ key, target }) {
  const titles = [...document.querySelectorAll(".hit .title")];
  const hit = target.closest(".hit");
  const place = titles.indexOf(hit?.querySelector(".title"));
  if (key === "/") $("query").select();
  else if (key === "j" || (hit && key === "ArrowDown")) titles[place + 1]?.focus();
  else if (key === "k" || (hit && key === "ArrowUp")) (titles[place - 1] ?? $("query")).focus();
  else if (key === "r") hit?.querySelector(".mark").click();
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  const busy = event.ctrlKey || event.metaKey || event.altKey || $("reader").open;
  if (!busy && !event.target.matches("input, select") && useKey(event)) event.preventDefault();
});

for (const name of ["ranker", "versus"]) {
  $(name).addEventListener("change", ({ target }) => go(refined({ [name]: target.value })));
}
follows(document.querySelector(".brand"), () => "/");
addEventListener("addresschange", ({ detail }) => render(detail?.again));
// Documents may have been added while the user was away.
addEventListener("focus", () => loadIndex({}, true));
render();
loadIndex({});
