// @ts-check
// One session's conversation, a page of turns at a time.

import { h, render } from "./dom.js";
import * as f from "./format.js";
import { isRefusal, refusal } from "./listing.js";
import { address, follow, read, remember, report, url } from "./live.js";
import { command, copy, warnings } from "./parts.js";
import { formerPlace } from "./place.js";
import { idOf, turnView } from "./turns.js";
import { enrolled, sessionUrl, userFlag, userTag } from "./users.js";
import { privacyNote } from "./viewer.js";

/**
 * @typedef {import("./turns.js").Turn} Turn
 * @typedef {{session: string, title: string, agent: string, cli: string, workspace: string, branch: string, run: string,
 *   parent?: string, parent_turn?: number, forked_from?: string, totals: import("./turns.js").Price,
 *   total_turns: number, offset: number, next?: number, focus?: number, turns: Turn[], notes: string[], warnings: string[],
 *   markdown: Record<string, import("./markdown.js").MarkdownNode[]>}} Conversation
 */

const pageLength = 50;

/** Which page the URL asks for: that of a turn, of a slice of the timeline, or at an offset. */
function pageAskedFor() {
  if (address.has("turn")) return { around: address.get("turn") };
  return address.has("key") ? { key: address.get("key") } : { offset: address.get("offset") };
}

/**
 * The passage of a turn that the URL points at. A request that only called tools has none, so the next stands in.
 * @param {Turn} turn
 */
function passageAskedFor(turn) {
  const passages = [...turn.parts, ...turn.asides];
  const named = passages.filter(({ key }) => key === address.get("key"));
  const ofKind = named.find(({ kind }) => kind === address.get("kind"));
  if (ofKind || address.get("key") === turn.key) return ofKind;
  return named.at(-1) ?? turn.parts.find(({ time }) => Date.parse(time) > Number(address.get("after") ?? Infinity));
}

/**
 * Highlights a text wherever it is within an element, and returns the first place.
 * @param {Element} element
 * @param {string} text
 */
function highlight(element, text) {
  const ranges = [];
  const walker = document.createTreeWalker(element.querySelector(".unfolded") ?? element, NodeFilter.SHOW_TEXT);
  while (text && walker.nextNode()) {
    const node = walker.currentNode;
    const index = node.textContent?.indexOf(text) ?? -1;
    if (index >= 0) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + text.length);
      ranges.push(range);
    }
  }
  CSS.highlights?.set("match", new Highlight(...ranges));
  return ranges.at(0);
}

/**
 * Scrolls to what a link pointed at, and to the match within it.
 * @param {Element} main
 */
function showFocus(main) {
  const focused = main.querySelector("[data-focus]");
  const match = focused && highlight(focused, address.get("mark") ?? "");
  if (formerPlace) return;
  focused?.scrollIntoView();
  if (!match) return;

  const box = match.startContainer.parentElement?.closest(".scroll");
  box?.scrollBy(0, match.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3);
  const { top, bottom } = match.getBoundingClientRect();
  if (bottom > innerHeight) scrollBy(0, top - innerHeight / 2);
}

/** @param {Conversation} c */
function heading(c) {
  const user = address.get("user");
  const about = f.joined(...new Set([c.agent, c.cli]), c.workspace, c.branch, f.count(c.total_turns, "turn"), f.cost(c.totals));
  const selection = c.run ? { run: c.run } : { session: c.session, user };
  return h(
    "header.heading",
    h(
      "div",
      h("h1", c.title || c.session),
      h("p.aside", userTag(user), about, ` · session ${c.session}`, copy(c.session, "the session's id")),
    ),
    h(
      "div.buttons",
      c.parent && h("a.button", { href: sessionUrl(c.parent, { turn: c.parent_turn }) }, "Parent"),
      c.forked_from && h("a.button", { href: sessionUrl(c.forked_from) }, "Forked from"),
      h("a.button", { href: url("/run", selection) }, "Whole timeline"),
      h("a.button", { href: url("/compare", { after: c.session, user }) }, "Compare"),
    ),
  );
}

/** @param {Conversation} c */
function pager({ session, offset, next, turns, total_turns: total }) {
  if (turns.length === total) return null;
  /** @type {(name: string, isUseful: boolean, place: object) => unknown} */
  const link = (name, isUseful, place) => h("a.button", { href: isUseful && sessionUrl(session, place) }, name);
  /** @param {KeyboardEvent & {target: HTMLInputElement}} event */
  const onkeydown = ({ key, target }) => {
    if (key === "Enter" && target.value && target.reportValidity()) location.assign(sessionUrl(session, { turn: target.value }));
  };
  return h(
    "div.buttons.pager",
    link("First", offset > 0, {}),
    link("Earlier", offset > 0, { offset: Math.max(offset - pageLength, 0) }),
    link("Later", Boolean(next), { offset: next }),
    link("Last", Boolean(next), { turn: total }),
    h("input", { type: "number", min: 1, max: total, placeholder: "Go to turn", "aria-label": "Go to turn", onkeydown }),
    turns.length > 0 && h("span.aside", `${f.whole(offset + 1)} to ${f.whole(offset + turns.length)} of ${f.whole(total)}`),
  );
}

/** @param {Conversation} c */
const isPrivate = (c) => c.notes.some((note) => note.startsWith("only its owner"));

/**
 * The server's notes, but for those on paging, which the pager stands for.
 * @param {Conversation} c
 */
function notesOf(c) {
  const notes = c.notes.filter((note) => !note.includes("offset") && !note.startsWith("only its owner"));
  return [
    isPrivate(c) && privacyNote(`This session is ${address.get("user") ?? "someone else"}'s.`),
    notes.map((note) => h("p.aside", note)),
  ];
}

/**
 * The users who have a session of some id, for a link that names none.
 * @param {string} session
 * @returns {Promise<string[]>}
 */
async function ownersOf(session) {
  if (!(await enrolled).length) return [];
  /** @type {{sessions: {id: string, user?: string}[]}} */
  const { sessions } = await read("/api/v1/sessions", { session });
  const whole = sessions.filter(({ id }) => id === session); // The server also takes a prefix.
  const users = (whole.length ? whole : sessions).map(({ user }) => user ?? "");
  return users.includes("") ? [] : [...new Set(users)].sort(); // A session with no user has just such a link.
}

/**
 * @param {string} session
 * @param {string[]} owners
 */
function ownerChoice(session, owners) {
  const links = owners.map((user) => h("a.button", { href: sessionUrl(session, { ...Object.fromEntries(address), user }) }, user));
  return [h("h1", session), h("p", "Several users have a session of this id. Whose do you want?"), h("div.buttons", links)];
}

/** @param {HTMLElement} main */
export function start(main) {
  const session = address.get("session");
  /** @type {Conversation | undefined} */
  let conversation;
  /** @type {Set<string>} */
  const toggled = new Set();
  /** @type {Map<string, {session: string, number: number, turn?: Turn}>} The turns that are wanted with all of their text. */
  const uncut = new Map();

  /** @type {import("./turns.js").Reading} */
  const reading = {
    session: "",
    isPrivate: false,
    markdown: new Map(),
    focus: "",
    isOpen: (id, atFirst) => toggled.has(id) !== (atFirst || id === reading.focus),
    toggle(id) {
      if (!toggled.delete(id)) toggled.add(id);
      show();
    },
    uncut: (session, turn) => uncut.get(idOf(session, turn))?.turn ?? turn,
    loadUncut(session, turn) {
      uncut.set(idOf(session, turn), { session, number: turn.number });
      loadUncut().then(show, (error) => report(uncut, error));
    },
  };

  async function loadUncut() {
    for (const wanted of uncut.values()) {
      if (wanted.turn?.end) continue;
      const { turns } = await read("/api/v1/show", { session: wanted.session, user: address.get("user"), turn: wanted.number });
      wanted.turn = turns[0];
    }
    report(uncut);
  }

  /** @param {Conversation} c */
  function findFocus(c) {
    const turn = c.turns.find(({ number }) => number === c.focus);
    if (!turn) return;
    reading.focus = idOf(c.session, turn, passageAskedFor(turn));
    // A match may be in the part of a text that was cut.
    if (address.has("mark")) uncut.set(idOf(c.session, turn), { session: c.session, number: turn.number });
  }

  function show() {
    if (!conversation) return;
    const c = conversation;
    document.title = `${c.title || c.session} · hmz`;
    const turns = c.turns.map((turn) => turnView(reading, c.session, turn));
    render(
      main,
      h(
        "div.stack.conversation",
        heading(c),
        notesOf(c),
        pager(c),
        turns,
        pager(c),
        command(f.commandLine("hmz show", [userFlag()], [c.session])),
        warnings(c),
      ),
    );
  }

  async function load() {
    const isFirst = !conversation;
    if (isFirst && session && !address.has("user")) {
      const owners = await ownersOf(session);
      if (owners.length > 1) return render(main, ownerChoice(session, owners));
      remember({ user: owners[0] });
    }
    /** @type {Conversation} */
    const c = await read("/page/conversation", { session, user: address.get("user"), brief: true, limit: pageLength, ...pageAskedFor() });
    if (isFirst) findFocus(c);
    await loadUncut();
    conversation = c;
    reading.session = c.session;
    reading.isPrivate = isPrivate(c);
    reading.markdown = new Map(Object.entries(c.markdown));
    show();
    if (isFirst) showFocus(main);
  }

  /** @param {unknown} error */
  function refuse(error) {
    if (!isRefusal(error)) throw error;
    render(main, refusal(error.message));
  }

  follow(() => load().catch(refuse), { rest: 3, every: 60000 });
}
