// The address is the page's whole state, so Back, Forward and bookmarks need nothing more.

const LISTS = ["where", "drop", "relevant"];
const TEXTS = ["q", "ranker", "versus", "doc", "term"];

export function current() {
  const given = new URLSearchParams(location.search);
  return {
    ...Object.fromEntries(TEXTS.map((name) => [name, given.get(name) ?? ""])),
    ...Object.fromEntries(LISTS.map((name) => [name, given.getAll(name)])),
    page: Math.max(parseInt(given.get("page")) || 1, 1),
  };
}

export function parameters(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().filter(Boolean).map((item) => [name, item]));
  return new URLSearchParams(pairs).toString();
}

/** The address after some changes. */
export function link(changes) {
  const next = { ...current(), ...changes };
  const search = parameters({ ...next, page: next.page > 1 && next.page });
  return search ? `/?${search}` : "/";
}

/** For changes that give other hits. */
export const refined = (changes) => link({ page: 1, doc: "", term: "", ...changes });

export const searchFor = (q) => refined({ q, drop: [], relevant: [] });

export function go(address) {
  const again = address === location.pathname + location.search;
  if (!again) history.pushState(null, "", address);
  dispatchEvent(new CustomEvent("addresschange", { detail: { again } }));
}

addEventListener("popstate", () => dispatchEvent(new Event("addresschange")));

// A link holds only its own change, which is applied to the address as it is when followed.
const changesOf = new WeakMap();

export function follows(anchor, address) {
  anchor.href = address();
  changesOf.set(anchor, address);
  return anchor;
}

addEventListener("click", (event) => {
  const address = changesOf.get(event.target.closest("a"));
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(address());
});
