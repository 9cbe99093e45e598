// Reading from the server, and reading again when it says that something changed.

/** The view's own parameters. Change them with remember. */
export const address = new URLSearchParams(location.search);

let writing;

// The entry of the history also holds how far the page is scrolled. See place.js.
function write() {
  clearTimeout(writing);
  history.replaceState({ top: scrollY }, "", url(location.pathname, Object.fromEntries(address)));
}

/** Puts values in the page's URL, and takes out those that are empty. */
export function remember(values) {
  for (const [name, value] of Object.entries(values)) {
    if (value) address.set(name, value);
    else address.delete(name);
  }
  clearTimeout(writing); // Browsers refuse a change for every frame of a drag.
  writing = setTimeout(write, 150);
}

// A link leaves the page before the next write is due.
addEventListener("click", ({ target }) => target.closest?.("a") && write(), { capture: true });

/** A parameter may be a list of values. Empty ones are left out. */
export function url(path, parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

/** Takes the place of a browser's own error, whose wording helps nobody. */
const failWith = (reason) => (cause) => {
  throw new Error(reason, { cause });
};
const unreachable = failWith("The server cannot be reached. Check that hmz serve is running, and that you are online.");
const unreadable = failWith("The server's answer was cut short, or did not come from hmz. Try again.");

/** Goes to the sign-in form, which the server puts in the page's place. Asking first rules out reloading without end. */
async function signInAgain() {
  const page = await fetch(location.pathname, { method: "HEAD", cache: "no-store" }).catch(() => null);
  if (page?.status !== 401) return;
  write();
  location.reload();
}

/** Fetches. It throws the server's reason if it refuses, and otherwise one that is worded for people. */
export async function request(path, parameters, options) {
  const response = await fetch(url(path, parameters), options).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401) signInAgain();
  const { error } = await response.json().catch(() => ({}));
  const reason = response.status === 401 ? "Reload the page to sign in again." : error;
  const fallback = `The server, or a proxy before it, could not answer (HTTP ${response.status}). Try again.`;
  throw Object.assign(new Error(reason ?? fallback), { status: response.status });
}

export const read = async (...what) => (await request(...what)).json().catch(unreadable);
export const readBytes = async (...what) => (await request(...what)).arrayBuffer().catch(unreadable);

const followers = new Set();
const troubles = new Map();

function loadAll() {
  for (const run of followers) run();
}

/** Shows what went wrong with something, until it is reported with no error. */
export function report(what, error) {
  if (error) troubles.set(what, error.message);
  else troubles.delete(what);
  document.getElementById("trouble").textContent = [...new Set(troubles.values())].join("\n");
}

/**
 * Keeps something loaded, one request at a time. After each it rests in proportion to
 * the time taken, so that an open page cannot keep a server busy. It loads again when
 * the store changes, and, since rates fall and turns go stale, every few seconds.
 * It returns a function that loads at once.
 */
export function follow(load, { rest = 1, every = 2000 } = {}) {
  let [busy, due, timer] = [false, false, 0];
  async function run() {
    due = busy;
    if (busy) return;
    busy = true;
    clearTimeout(timer);
    const began = performance.now();
    try {
      await load();
      report(load);
    } catch (error) {
      if (online) report(load, error);
    }
    const pause = (performance.now() - began) * rest;
    await new Promise((done) => setTimeout(done, Math.max(pause, 60)));
    busy = false;
    if (due) run();
    else timer = setTimeout(() => document.hidden || run(), every);
  }
  followers.add(run);
  run();
  return run;
}

/** Counts the changes that the server has told of. */
export let changes = 0;

let events;
let retry;
let online = true;

function showLink(state, text) {
  online = state === "working";
  Object.assign(document.getElementById("link"), { textContent: text }).dataset.state = state;
}

/** Listens for changes while the page is in sight: a browser has only six connections to a server. */
export function listen() {
  events?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  events = new EventSource("/page/events");
  events.onmessage = () => {
    changes++;
    showLink("working", "live");
    loadAll();
  };
  events.onerror = () => {
    // Left to itself, a browser gives up when a proxy answers for a server that is down.
    const refused = events.readyState === EventSource.CLOSED;
    events.close();
    showLink("stale", "reconnecting");
    online = refused; // Then there is a reason to show, which only a reading can fetch.
    if (refused && !troubles.size) loadAll();
    retry = setTimeout(listen, 500);
  };
}
