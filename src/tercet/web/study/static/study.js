// The rater's page. Queries are set as text, and the clouds are the server's own SVG.

const $ = (id) => document.getElementById(id);
const form = $("task");
const FIELDS = ["understood", "first", "second", "comment"];
const RANKS = [0, 1, 2, 3];

let task = null;
/** The place at each rank, or null. */
let order = [];

async function ask(path, options) {
  let response, content;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(60_000) });
    content = await response.json();
  } catch {
    throw new Error("The server did not reply. Nothing is lost: try again in a moment.");
  }
  if (!response.ok) throw new Error(content.error);
  return content;
}

const post = (path, body) =>
  ask(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

/** Show what a request brings, or else why it failed. */
async function attempt(button, problem, request) {
  button.disabled = true;
  problem.hidden = true;
  try {
    show(await request());
  } catch (error) {
    complain(problem, error.message);
  }
  button.disabled = false;
}

function complain(problem, message) {
  problem.textContent = message;
  problem.hidden = false;
  if (!task) $("lobby").hidden = false;
}

// A browser may forbid storage. The page then works without drafts.
function withStorage(action) {
  try {
    return action(`tercet-draft-${task.id}`);
  } catch {
    return null;
  }
}

function saveDraft() {
  const draft = Object.fromEntries(FIELDS.map((name) => [name, form.elements[name].value]));
  withStorage((key) => localStorage.setItem(key, JSON.stringify({ ...draft, order })));
  $("task-problem").hidden = true;
}

function restoreDraft() {
  const draft = withStorage((key) => JSON.parse(localStorage.getItem(key)));
  form.reset();
  order = draft?.order ?? RANKS.map(() => null);
  if (draft) for (const name of FIELDS) form.elements[name].value = draft[name];
}

function show(standing) {
  task = standing.task;
  form.hidden = !task;
  $("lobby").hidden = Boolean(task);
  if (task) showTask();
  else showLobby(standing);
  $(task ? "query" : "heading").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showLobby({ answered, available, held, rater, queries_per_job }) {
  const counted = (n, one, many) => `${n} ${n === 1 ? one : many}`;
  const lines = [];
  if (answered) lines.push(`${counted(answered, "answer is", "answers are")} saved.`);
  if (available) lines.push(`A job has up to ${counted(queries_per_job, "query", "queries")}.`);
  else if (held) lines.push("Other raters have the remaining queries. Some may be free later.");
  else lines.push("There are no more queries for you.");
  $("heading").textContent = answered ? "Thank you" : "Rank the word clouds";
  $("status").textContent = lines.join(" ");
  $("instructions").hidden = answered > 0 || !available;
  $("start").hidden = !available && !held;
  $("start").textContent = held ? "Check again" : answered ? "Start another job" : "Start";
  $("receipt").hidden = !answered;
  $("rater").textContent = rater;
}

function showTask() {
  $("progress").textContent = `Query ${task.position} of ${task.size}`;
  $("query").textContent = task.query;
  $("query").classList.toggle("long", task.query.length > 160);
  $("send").textContent = task.position < task.size ? "Save and go on" : "Save and finish";
  $("clouds").replaceChildren(...Object.entries(task.clouds).map(cloudCard));
  trimMargins([...$("clouds").querySelectorAll("svg")]);
  restoreDraft();
  showOrder();
}

/** Short clouds leave most of their canvas empty. All four get the same zoom. */
function trimMargins(pictures) {
  const boxes = pictures.map((picture) => picture.getBBox());
  const width = 1.03 * Math.max(300, ...boxes.map((box) => box.width));
  const height = 1.03 * Math.max(200, ...boxes.map((box) => box.height));
  boxes.forEach((box, n) => {
    const corner = [box.x + (box.width - width) / 2, box.y + (box.height - height) / 2];
    pictures[n].setAttribute("viewBox", [...corner, width, height].join(" "));
  });
}

function cloudCard([place, svg]) {
  const card = $("cloud").content.firstElementChild.cloneNode(true);
  card.dataset.place = place;
  card.setAttribute("aria-label", `Cloud ${place}`);
  card.querySelector("h2").textContent = place;
  for (const rank of RANKS) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.textContent = rank + 1;
    button.setAttribute("aria-label", `Give cloud ${place} rank ${rank + 1}`);
    button.addEventListener("click", () => give(place, rank));
    card.querySelector(".ranks").append(button);
  }
  card.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  return card;
}

/** A cloud that had the rank takes this one's old rank, if it had any. */
function give(place, rank) {
  const before = order.indexOf(place);
  if (before >= 0) order[before] = order[rank];
  order[rank] = place;
  showOrder();
  saveDraft();
}

function showOrder() {
  for (const card of $("clouds").children) {
    const given = order.indexOf(card.dataset.place);
    card.classList.toggle("best", given === 0);
    card.querySelectorAll("button").forEach((button, rank) => {
      button.setAttribute("aria-pressed", rank === given);
    });
  }
  $("ranking").textContent = order.map((place) => place ?? "_").join(" › ");
  $("best").textContent = order[0] ? `cloud ${order[0]}` : "your best cloud";
}

form.addEventListener("input", saveDraft);

// An answer cannot be taken back, so Enter in a field must not send it.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input") && !event.isComposing) {
    event.preventDefault();
  }
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [understood, first, second, comment] = FIELDS.map((name) => form.elements[name].value);
  if (!understood) return complain($("task-problem"), "Say whether you understand the query.");
  attempt($("send"), $("task-problem"), async () => {
    const standing = await post("/api/answer", {
      task: task.id,
      understood: understood === "yes",
      ranking: order.includes(null) ? "" : order.join(""),
      terms: [first, second],
      comment,
    });
    withStorage((key) => localStorage.removeItem(key));
    return standing;
  });
});

$("start").addEventListener("click", () =>
  attempt($("start"), $("lobby-problem"), async () => {
    await ask("/api/standing"); // brings the cookie, in case the first request failed
    return post("/api/job");
  }));

attempt($("start"), $("lobby-problem"), () => ask("/api/standing"));
