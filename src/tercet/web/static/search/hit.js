// One hit, and why it was found.

import { follows, link } from "./address.js";
import { h, highlighter, written } from "./dom.js";
import { markButton } from "./marks.js";

const REASONS = {
  words: "Has the query's words",
  concepts: "Names its concepts",
  vector: "Close in meaning",
  encoder: "Close by the encoder",
  neighbours: "Similar documents match",
  feedback: "Has the added words",
  "known item": "Title, or every word",
};

export const documentLink = (id, text, style = "a") =>
  follows(h(style, { dir: "auto" }, text || id), () => link({ doc: id }));

function reasons(hit) {
  const parts = Object.entries(hit.parts).filter(([, share]) => share);
  const whole = parts.reduce((sum, [, share]) => sum + Math.abs(share), 0);
  const rows = parts.sort(([, a], [, b]) => b - a).map(([name, share]) => {
    const bar = h("i");
    bar.style.width = `${(100 * Math.abs(share)) / whole}%`;
    return h("tr", {}, h("th", { scope: "row" }, REASONS[name] ?? name),
      h("td.bar", {}, bar), h("td", {}, share.toFixed(3)));
  });
  const total = h("tr", {}, h("th", { scope: "row" }, "Score"), h("td"), h("td", {}, hit.score.toFixed(3)));
  return h("table.why", {}, h("tbody", {}, rows), h("tfoot", {}, total));
}

function facts({ id, title, metadata }) {
  const values = Object.entries(metadata)
    .map(([name, value]) => [name, written(value)])
    .filter(([, value]) => value && value.length <= 80);
  if (title && title !== id) values.unshift(["id", id]);
  return values.slice(0, 4).map(([name, value]) => h("span", { title: name, dir: "auto" }, value));
}

export function hitItem(hit, rank, note) {
  function explain({ currentTarget: button }) {
    const shown = item.querySelector(".why");
    if (shown) shown.remove();
    else item.append(reasons(hit));
    button.setAttribute("aria-expanded", !shown);
  }
  const snippet = hit.snippet.replace(/ …$/, "\u00a0…"); // never alone on a line
  const item = h("li.hit", { "data-id": hit.id },
    h("span.rank", { "aria-hidden": true }, String(rank)),
    h("h2", {}, documentLink(hit.id, hit.title, "a.title")),
    h("p.snippet", { dir: "auto" }, highlighter(snippet, hit.highlights)()),
    h("div.footing", {},
      h("p.facts", {}, note, facts(hit)),
      h("button.quiet", { "aria-expanded": false, onclick: explain }, "Why this hit"),
      markButton(hit.id)));
  return item;
}
