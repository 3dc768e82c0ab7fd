// The hits of one ranker or two, their pages, and the chips that show how the query was read.

import { follows, go, link, refined, searchFor } from "./address.js";
import { ask, loader } from "./api.js";
import { $, count, failure, fill, h, skeleton } from "./dom.js";
import { hitItem } from "./hit.js";

const PAGE = 10;
const FEW_WORDS = 7;
const results = $("results");
let allWords = false;

const offsetOf = (page) => (page - 1) * PAGE;

export const showResults = loader({
  waiting() {
    results.setAttribute("aria-busy", true);
    if (!results.querySelector(".hit")) fill(results, skeleton(5));
    fill($("status"), "Searching…");
  },
  load: ({ rankers, page, ...asked }, options) =>
    Promise.all(rankers.map((ranker) =>
      ask("search", { ...asked, ranker, k: PAGE, offset: offsetOf(page) }, options))),
  show(replies, asked) {
    const [first] = replies;
    const offset = offsetOf(asked.page);
    const paged = results.querySelector("nav:focus-within");
    settle(
      first.suggestion && h("p.suggestion", {}, "Did you mean ",
        follows(h("a", { dir: "auto" }, first.suggestion), () => searchFor(first.suggestion)), "?"),
      replies.length > 1 ? comparison(replies, asked) : ranking(first, asked),
      pager(asked.page, replies.some((reply) => reply.more)));
    showChips(first, asked);
    const range = first.hits.length ? `Hits ${offset + 1}–${offset + first.hits.length}` : "No hits";
    fill($("status"), `${range} · ${Math.ceil(first.milliseconds)} ms`);
    if (paged) results.querySelector(".title")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  },
  failed(error, retry, asked) {
    settle(failure(error, retry));
    fill($("status"));
    // A filter may be the cause, so its chip has to stay.
    const filters = asked.where.map((id) => ({ id, label: id }));
    showChips({ concepts: [], expansion: {}, dropped: [], filters }, asked);
  },
});

function settle(...content) {
  fill(results, content).removeAttribute("aria-busy");
}

function ranking({ hits, message }, asked, note = () => null) {
  const offset = offsetOf(asked.page);
  if (hits.length) {
    const items = hits.map((hit, place) => hitItem(hit, offset + place + 1, note(hit)));
    return h("ol.hits", { start: offset + 1 }, items);
  }
  return h("div.empty", {},
    h("h2", {}, message ? "Nothing found" : "No more hits"),
    h("p.muted", {}, message),
    asked.where.length > 0 &&
      follows(h("a", {}, "Search without the filters"), () => refined({ where: [] })));
}

function comparison(replies, asked) {
  return h("div.comparison", {}, replies.map((reply, side) => {
    const other = asked.rankers[1 - side];
    const ranks = new Map(replies[1 - side].hits.map((hit, place) => [hit.id, offsetOf(asked.page) + place + 1]));
    const note = ({ id }) => ranks.has(id)
      ? h("b.elsewhere", {}, `#${ranks.get(id)} in ${other}`)
      : h("b.elsewhere.only", { title: `Not on this page of ${other}` }, "only here");
    const shared = reply.hits.filter(({ id }) => ranks.has(id)).length;
    return h("section", { "aria-label": asked.rankers[side] },
      h("p.heading", {}, h("b", {}, asked.rankers[side]), h("span.muted", {}, `${shared} of ${reply.hits.length} shared`)),
      ranking(reply, asked, note));
  }));
}

function pager(page, more) {
  const to = (target, text, rel) => follows(h("a", { rel }, text), () => link({ page: target }));
  return (page > 1 || more) && h("nav.pager", { "aria-label": "Pages" },
    page > 1 ? to(page - 1, "Previous", "prev") : h("span"),
    h("span.muted", {}, `Page ${page}`),
    more ? to(page + 1, "Next", "next") : h("span"));
}

function showChips(reply, asked) {
  const chips = $("chips");
  const focused = [...chips.querySelectorAll("button")].indexOf(document.activeElement);
  const chip = (style, label, action, changes) =>
    h(`button.chip.${style}`, { "aria-label": `${action} ${label}`, title: `${action} ${label}`, onclick: () => go(refined(changes)) },
      h("span", { dir: "auto" }, label));
  const without = (name, item) => ({ [name]: asked[name].filter((other) => other !== item) });
  const droppable = (style, id, label) => chip(style, label, "Remove", { drop: [...asked.drop, id] });
  const group = (name, ...members) => members.flat().some(Boolean) &&
    h("div", { role: "group", "aria-label": name }, h("span.label", {}, name), members);

  const words = Object.keys(reply.expansion).sort((a, b) => reply.expansion[b] - reply.expansion[a]);
  function toggleWords() {
    allWords = !allWords;
    showChips(reply, asked);
    chips.querySelector(".more").focus();
  }
  fill(chips,
    group("Only", reply.filters.map(({ id, label }) => chip("filter", label, "Remove", without("where", id)))),
    group("Learning from", asked.relevant.length > 0 &&
      chip("filter", count(asked.relevant.length, "marked hit"), "Remove", { relevant: [] })),
    group("Concepts", reply.concepts.map(({ id, label }) => droppable("concept", id, label))),
    group("Added words",
      words.slice(0, allWords ? undefined : FEW_WORDS).map((word) => droppable("word", word, word)),
      words.length > FEW_WORDS && h("button.quiet.more", { "aria-expanded": allWords, onclick: toggleWords },
        allWords ? "fewer" : `${words.length - FEW_WORDS} more`)),
    group("Left out", reply.dropped.map(({ id, label }) => chip("dropped", label, "Restore", without("drop", id)))));
  const buttons = chips.querySelectorAll("button");
  buttons[Math.min(focused, buttons.length - 1)]?.focus();
}
