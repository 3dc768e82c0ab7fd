// Everything on the page is built from nodes, never from markup, so users' text stays text.

export const $ = (id) => document.getElementById(id);

/** h("a.cite", {href, onclick}, "text"). Children that are false, null or "" are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null) element.setAttribute(key, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** Text with each span wrapped. A span that crosses an earlier one is left out. */
export function wrapSpans(from, to, spans, between, wrap) {
  const nodes = [];
  for (const span of spans) {
    const [start, end] = span;
    if (start < from || end > to) continue;
    nodes.push(between(from, start), wrap(span));
    from = end;
  }
  return [...nodes, between(from, to)];
}

/** Gives a function from a range of the text to its nodes. The server counts code points. */
export function highlighter(text, highlights) {
  const points = Array.from(text);
  const slice = (from, to) => points.slice(from, to).join("");
  const joined = [];
  for (const [start, end] of highlights) {
    const last = joined.at(-1);
    if (last && !slice(last[1], start).trim()) last[1] = end; // neighbours read as one phrase
    else joined.push([start, end]);
  }
  return (from = 0, to = points.length) => {
    const inside = joined
      .filter(([start, end]) => start < to && end > from)
      .map(([start, end]) => [Math.max(start, from), Math.min(end, to)]);
    return wrapSpans(from, to, inside, slice, (span) => h("mark", {}, slice(...span)));
  };
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const skeleton = (blocks) =>
  h("div.skeleton", { "aria-hidden": true },
    Array.from({ length: blocks }, () => h("div", {}, h("i"), h("i"), h("i"))));

export const failure = (error, retry) =>
  h("div.error", { role: "alert" },
    h("p", {}, error.message),
    error.passing && h("button", { onclick: retry }, "Try again"));

/** A metadata value as one line. */
export function written(value) {
  if (Array.isArray(value)) return value.map(written).join(", ");
  return typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
}
