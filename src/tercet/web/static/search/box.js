// The search box and its suggestions.

import { go, searchFor } from "./address.js";
import { ask, loader } from "./api.js";
import { $, fill, h } from "./dom.js";

const box = $("query");
const list = $("suggestions");
let typed = "";
let chosen = -1;

const suggest = loader({
  load: (q, options) => ask("complete", { q }, options),
  show: offer,
  failed: () => offer([]),
});

function offer(completions) {
  const options = completions.filter((text) => text !== typed.trim()).map((text, place) => {
    const kept = text.toLowerCase().startsWith(typed.toLowerCase()) ? typed.length : 0;
    return h("li", { id: `suggestion-${place}`, role: "option", dir: "auto", onclick: () => submit(text) },
      text.slice(0, kept), h("b", {}, text.slice(kept)));
  });
  fill(list, options).hidden = !options.length;
  box.setAttribute("aria-expanded", !list.hidden);
  choose(-1);
}

function choose(place) {
  chosen = place;
  [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === place));
  box.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
}

function dismiss() {
  suggest(null);
  offer([]);
}

function submit(text) {
  dismiss();
  if (matchMedia("(pointer: coarse)").matches) box.blur(); // puts the phone's keyboard away
  go(searchFor(text.trim()));
}

box.addEventListener("input", () => {
  typed = box.value;
  choose(-1);
  if (typed.trim()) suggest(typed);
  else dismiss();
});

box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && !list.hidden) {
    const places = list.children.length + 1; // one more, for what was typed
    choose(((chosen + 1 + step + places) % places) - 1);
    box.value = list.children[chosen]?.textContent ?? typed;
  } else if (step === 1) {
    document.querySelector(".hit .title")?.focus();
  } else if (event.key === "Escape") {
    if (list.hidden) box.blur();
    else box.value = typed;
    dismiss();
  } else return;
  event.preventDefault();
});

box.addEventListener("blur", dismiss);
list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the box's focus
$("search").addEventListener("submit", (event) => {
  event.preventDefault();
  submit(box.value);
});
