// A form with a row for each metadata field. What it adds is shown, and removed, as chips.

import { current, go, refined } from "./address.js";
import { $, fill, h } from "./dom.js";

const SIGNS = { "=": "is", "~": "has", "!=": "is not" };
const form = $("filters");
const toggle = $("filters-toggle");
let offered;
let readers = [];

function range(name, { min, max }) {
  const from = h("input", { placeholder: min, "aria-label": `${name} from` });
  const to = h("input", { placeholder: max, "aria-label": `${name} to` });
  readers.push(() => [`${name}>=`, from.value], () => [`${name}<=`, to.value]);
  return [from, h("span.muted", {}, "to"), to];
}

function choice(name, { values = {}, signs = Object.keys(SIGNS) }, place) {
  const sign = h("select", { "aria-label": `${name} test` },
    signs.map((value) => h("option", { value }, SIGNS[value])));
  const input = h("input", { list: `values-${place}`, "aria-label": name, dir: "auto" });
  readers.push(() => [name + sign.value, input.value]);
  return [sign, input,
    h("datalist", { id: `values-${place}` }, Object.keys(values).map((value) => h("option", { value })))];
}

export function offerFilters({ fields, has_concepts }) {
  const key = JSON.stringify([fields, has_concepts]);
  if (key === offered) return; // keeps what is being typed
  offered = key;
  readers = [];
  const all = { ...fields };
  if (has_concepts) all.concept ??= { kind: "text", signs: ["=", "!="] };
  const rows = Object.entries(all)
    .filter(([name]) => !/[<>=~]/.test(name)) // a filter cannot name these
    .map(([name, facts], place) => h("fieldset", {},
      h("legend.label", {}, name), (facts.kind === "text" ? choice : range)(name, facts, place)));
  fill(form, rows, h("button.primary", {}, "Apply"));
  toggle.hidden = !rows.length;
}

function reveal(shown) {
  form.hidden = !shown;
  toggle.setAttribute("aria-expanded", shown);
  toggle.focus();
}

toggle.addEventListener("click", () => reveal(form.hidden));
form.addEventListener("keydown", ({ key }) => key === "Escape" && reveal(false));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  let { where } = current();
  for (const [test, value] of readers.map((read) => read())) {
    if (!value.trim()) continue;
    // A new bound takes the old one's place. Other tests add up, as for two authors.
    if (/[<>]=$/.test(test)) where = where.filter((other) => !other.startsWith(test));
    where.push(test + value.trim());
  }
  form.reset();
  reveal(false);
  go(refined({ where: [...new Set(where)] }));
});
