// A whole document, with its concepts marked, and the documents most like it.

import { current, follows, go, link, parameters, refined, searchFor } from "./address.js";
import { ask, loader } from "./api.js";
import { $, failure, fill, h, highlighter, skeleton, wrapSpans, written } from "./dom.js";
import { documentLink } from "./hit.js";
import { markButton } from "./marks.js";

const FEW_CONCEPTS = 16;
const reader = $("reader");
const actions = h("span");
const article = h("article");
const similar = h("section.similar");
const conceptCard = h("div.concept-card.card", { role: "status", hidden: "" });
const close = () => go(link({ doc: "" }));

fill(reader,
  h("div.bar", {}, actions, h("button", { onclick: close }, "Close")),
  h("div.sheet", {}, article, similar),
  conceptCard);
reader.addEventListener("close", () => current().doc && !reader.open && close());
reader.addEventListener("mousedown", (event) => event.target === reader && close());

const loadDocument = loader({
  waiting({ id, q }) {
    fill(actions, q && markButton(id));
    fill(article, skeleton(3));
    conceptCard.hidden = true;
    reader.querySelector(".bar > button").focus();
  },
  load: (asked, options) => ask("document", asked, options),
  show({ id, title, body, truncated, metadata, concepts }) {
    const facts = [["id", id], ...Object.entries(metadata)].filter(([, value]) => written(value));
    const named = new Map(Object.entries(concepts));
    fill(article,
      h("h2", { dir: "auto" }, title.text ? marked(title, named) : id),
      h("dl", {}, facts.map(([name, value]) =>
        h("div", {}, h("dt", {}, name), h("dd", { dir: "auto" }, written(value))))),
      h("div.body", { dir: "auto" }, marked(body, named)),
      truncated && h("p.muted", {}, "The document goes on. ",
        h("a", { href: `/api/text?${parameters({ id })}` }, "Read the whole text")),
      conceptList([...title.mentions, ...body.mentions], named));
  },
  failed: (error, retry) => fill(article, failure(error, retry)),
});

const loadSimilar = loader({
  waiting: () => fill(similar),
  load: (id, options) => ask("similar", { id }, options),
  show: ({ documents }) => fill(similar, documents.length > 0 && [
    h("h3.label", {}, "Similar documents"),
    h("ul", {}, documents.map(({ id, label, score }) =>
      h("li", {}, documentLink(id, label), h("span.muted", { title: "Cosine" }, score.toFixed(2))))),
  ]),
  failed: (error, retry) => fill(similar, error.passing && failure(error, retry)),
});

export function showDocument({ doc, q }, index) {
  if (doc && !reader.open) reader.showModal();
  if (!doc && reader.open) reader.close();
  loadDocument(doc ? { id: doc, q } : null);
  loadSimilar(doc && index.has_vectors ? doc : null);
}

function marked({ text, mentions, highlights }, concepts) {
  const nodes = highlighter(text, highlights);
  const longestFirst = mentions.toSorted((a, b) => a[0] - b[0] || b[1] - a[1]);
  return wrapSpans(0, Infinity, longestFirst, nodes, ([start, end, id]) => {
    const concept = concepts.get(id);
    const attributes = { "data-concept": id, title: concept.label, onclick: () => describe(id, concept) };
    return h("span.mention", attributes, nodes(start, end));
  });
}

function conceptList(mentions, concepts) {
  const counts = new Map();
  for (const [, , id] of mentions) counts.set(id, (counts.get(id) ?? 0) + 1);
  const chips = [...counts].sort(([, a], [, b]) => b - a).map(([id, times]) =>
    h("button.chip.concept.plain", { "data-concept": id, onclick: () => describe(id, concepts.get(id)) },
      h("span", { dir: "auto" }, concepts.get(id).label), times > 1 && h("small", {}, String(times))));
  function showAll() {
    fill(list, chips);
    chips[FEW_CONCEPTS].focus();
  }
  const list = h("div.concepts", {}, chips.slice(0, FEW_CONCEPTS), chips.length > FEW_CONCEPTS &&
    h("button.quiet", { onclick: showAll }, `${chips.length - FEW_CONCEPTS} more`));
  return chips.length > 0 && h("section", {}, h("h3.label", {}, "Concepts"), list);
}

function describe(id, { label, definition, mined }) {
  for (const element of article.querySelectorAll("[data-concept]")) {
    element.classList.toggle("chosen", element.dataset.concept === id);
  }
  const { q, where } = current();
  const narrowed = () => refined({ where: [...new Set([...where, `concept=${id}`])] });
  fill(conceptCard,
    h("h3", { dir: "auto" }, label),
    h("p.muted", { dir: "auto" }, definition || (mined ? "A term found in this collection." : id)),
    h("p.links", {},
      follows(h("a", {}, "Search for it"), () => searchFor(label)),
      q && follows(h("a", {}, "Keep only hits that name it"), narrowed)),
  ).hidden = false;
}
