import { parameters } from "./address.js";

export async function ask(name, values = {}, options = {}) {
  let response;
  try {
    response = await fetch(`/api/${name}?${parameters(values)}`, options);
    if (response.ok) return await response.json();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw Object.assign(new Error("The server cannot be reached."), { passing: true });
  }
  const { error } = await response.json().catch(() => ({}));
  const passing = response.status === 429 || response.status >= 500;
  throw Object.assign(new Error(error ?? `The server failed (${response.status}).`), { passing });
}

/**
 * One part of the page, which is loaded again only when its inputs change. A newer load cancels
 * an older one, so that a late reply cannot replace the right one.
 */
export function loader({ waiting, load, show, failed }) {
  let shown, controller;
  return async function update(inputs, again = false) {
    const key = JSON.stringify(inputs);
    if (key === shown && !again) return;
    shown = key;
    controller?.abort();
    const { signal } = (controller = new AbortController());
    if (!inputs) return;
    waiting?.(inputs);
    let reply;
    try {
      reply = await load(inputs, { signal });
    } catch (error) {
      if (signal.aborted) return;
      shown = undefined;
      return failed?.(error, () => update(inputs), inputs);
    }
    if (!signal.aborted) show(reply, inputs);
  };
}
