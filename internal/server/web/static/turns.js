// @ts-check
// The turns of a conversation. What is folded is not described at all, so a long turn stays cheap.

import { h } from "./dom.js";
import * as f from "./format.js";
import { address, url } from "./live.js";
import { markdown } from "./markdown.js";
import { copy } from "./parts.js";
import { sessionUrl } from "./users.js";

/**
 * These are as in schemas/json/show.json.
 * @typedef {{cost_usd: number | null, cost_is_floor: boolean}} Price
 * @typedef {{path: string, diff: string, added: number, removed: number, deleted?: boolean, cut?: boolean}} Edit
 * @typedef {{kind: string, text: string, key: string, time: string, title?: string, cut?: boolean, failed?: boolean}} Passage
 * @typedef {Passage & {name?: string, seconds?: number, edits?: Edit[], subagents?: Subagent[]}} Part
 * @typedef {Passage & {before: number}} Aside
 * @typedef {Price & {session: string, type: string, title: string, total_turns: number, turns: Turn[]}} Subagent
 * @typedef {Price & {number: number, key: string, agent: string, run: string, start: string, end?: string, seconds: number,
 *   status?: string, failed?: boolean, models: string[], parts: Part[], asides: Aside[], subagents: Subagent[]}} Turn
 */

/**
 * What the reader has done to a conversation, and what it is drawn with.
 * @typedef {object} Reading
 * @property {string} session The one that is being read.
 * @property {boolean} isPrivate Its text is withheld from this reader.
 * @property {Map<string, import("./markdown.js").MarkdownNode[]>} markdown By text.
 * @property {string} focus The id of what a link pointed at.
 * @property {(id: string, atFirst?: boolean) => boolean} isOpen
 * @property {(id: string) => void} toggle
 * @property {(session: string, turn: Turn) => Turn} uncut The turn with all of its text, once that is loaded.
 * @property {(session: string, turn: Turn) => void} loadUncut
 */

/** @typedef {{reading: Reading, session: string, turn: Turn}} Within */

/**
 * Names a turn, or a passage within it. A call and its result have one name.
 * @param {string} session
 * @param {Turn} turn
 * @param {Passage} [passage]
 */
export const idOf = (session, turn, passage) =>
  [session, turn.number, passage?.key, passage?.kind.replace("tool_result", "tool_call")].join(" ");

const longPrompt = 1500;

/** @type {(reading: Reading, usualReason: string) => unknown} */
const absence = (reading, usualReason) => h("p.aside", reading.isPrivate ? "Its text is private." : usualReason);

/**
 * @param {Within} within
 * @param {string} key
 */
function timelineLink({ reading, session, turn }, key) {
  const selection = turn.run ? { run: turn.run } : { session: reading.session, user: address.get("user") };
  return key && h("a.aside", { href: url("/run", { ...selection, in: session, key, zoom: 1 }) }, "Timeline");
}

/**
 * A line that opens to show more.
 * @param {Reading} reading
 * @param {{id: string, kind: string, line: unknown[], link?: unknown, body: () => unknown, isOpen?: boolean}} content
 */
function fold(reading, { id, kind, line, link, body, isOpen: atFirst }) {
  const isOpen = reading.isOpen(id, atFirst);
  const button = h("button", { type: "button", "aria-expanded": isOpen, onclick: () => reading.toggle(id) }, line);
  return h(
    "li.fold",
    { "data-kind": kind, "data-focus": id === reading.focus },
    h("div.line", button, link),
    isOpen && h("div.unfolded", body()),
  );
}

/** @param {Within} within */
const uncutButton = ({ reading, session, turn }) =>
  h("button.link", { type: "button", onclick: () => reading.loadUncut(session, turn) }, "Show all of it");

/**
 * @param {Within} within
 * @param {string} heading
 * @param {Passage} passage
 */
function textBox(within, heading, { text, cut }) {
  const action = cut ? uncutButton(within) : copy(text, `the ${heading}`);
  return text && h("section", h("h4", heading, action), h("pre.scroll", { tabindex: 0 }, text));
}

/**
 * @param {Within} within
 * @param {Edit} edit
 */
function diffBox(within, { path, diff, deleted, cut }) {
  /** @type {Record<string, string>} */
  const tags = { "+": "ins", "-": "del", "@": "span.aside" };
  const lines = diff.split(/(?<=\n)/).map((line) => h(tags[line[0]] ?? "span", line));
  return h(
    "section",
    h("h4.path-name", path, deleted && " (deleted)", cut && uncutButton(within)),
    diff && h("pre.diff.scroll", { tabindex: 0 }, lines),
  );
}

/**
 * @param {Within} within
 * @param {Part} call
 * @param {Part} [result]
 */
function callView(within, call, result) {
  const { reading, session, turn } = within;
  const id = idOf(session, turn, call);
  const { edits = [], subagents = [] } = call;
  const changes = edits.length > 0 && `+${f.sum(edits.map((e) => e.added))} −${f.sum(edits.map((e) => e.removed))}`;
  const line = [
    h("b.clip", call.name || "tool"),
    h("span.clip", call.title),
    call.failed && h("b.bad", "failed"),
    h("span.aside", f.joined(changes, call.seconds === undefined ? "unfinished" : f.exactly(call.seconds))),
  ];
  const body = () => [
    edits.length ? edits.map((edit) => diffBox(within, edit)) : textBox(within, "input", call),
    result && textBox(within, "result", result),
    !call.text && !result?.text && absence(within.reading, "No text is stored for this call."),
  ];
  return [
    fold(reading, { id, kind: "tool_call", line, link: timelineLink(within, call.key), body, isOpen: edits.length > 0 }),
    subagents.map((subagent) => subagentView(within, subagent)),
  ];
}

/**
 * @param {Within} within
 * @param {Subagent} subagent
 * @returns {unknown}
 */
function subagentView({ reading, turn }, subagent) {
  const { session, turns, total_turns: total } = subagent;
  const link = h("a.aside", { href: sessionUrl(session) }, "Open");
  const line = [
    h("b.clip", subagent.type || "subagent"),
    h("span.clip", subagent.title),
    h("span.aside", f.joined(f.count(total, "turn"), f.cost(subagent))),
  ];
  const body = () => [
    turns.map((each) => turnView(reading, session, each)),
    total > turns.length && h("p.aside", `Open the subagent for its other ${f.count(total - turns.length, "turn")}.`),
  ];
  return fold(reading, { id: `${session} under ${turn.number}`, kind: "subagent", line, link, body });
}

/**
 * @param {Within} within
 * @param {Passage} part A prompt, a text or reasoning.
 */
function saidView({ reading, session, turn }, part) {
  const id = idOf(session, turn, part);
  const { kind, text } = part;
  const body = () => (kind === "prompt" ? h("p.typed", text) : markdown(reading.markdown.get(text) ?? [{ text }]));
  if (kind === "reasoning" || (kind === "prompt" && text.length > longPrompt)) {
    const line = [h("b", kind), h("span.clip", text.slice(0, 200).toWellFormed())];
    return fold(reading, { id, kind, line, body });
  }
  return h("li.said", { "data-kind": kind, "data-focus": id === reading.focus }, body());
}

/**
 * @param {Within} within
 * @param {Aside} aside
 */
function asideView(within, aside) {
  const { reading, session, turn } = within;
  return fold(reading, {
    id: idOf(session, turn, aside),
    kind: "aside",
    line: [h(aside.failed ? "b.bad" : "b", f.words(aside.kind)), h("span.clip", aside.title)],
    link: timelineLink(within, aside.key),
    body: () => textBox(within, "text", aside) || absence(reading, "It has no text."),
  });
}

/**
 * @param {Reading} reading
 * @param {string} session
 * @param {Turn} brief
 * @returns {unknown}
 */
export function turnView(reading, session, brief) {
  const turn = reading.uncut(session, brief);
  const within = { reading, session, turn };
  const results = new Map(turn.parts.filter((part) => part.kind === "tool_result").map((part) => [part.key, part]));
  const asides = Map.groupBy(turn.asides, (aside) => aside.before);
  /** @param {number} index */
  const asidesBefore = (index) => asides.get(index)?.map((aside) => asideView(within, aside));
  /** @param {Part} part */
  const partView = (part) => {
    if (part.kind === "tool_call") return callView(within, part, results.get(part.key));
    return part.kind !== "tool_result" && saidView(within, part);
  };
  const ending = turn.failed ? "failed" : turn.status === "interrupted" && turn.status;
  const header = h(
    "header",
    h("h2", h("a", { href: sessionUrl(session, { turn: turn.number }) }, `Turn ${f.whole(turn.number)}`)),
    ending && h("b.bad", ending),
    h("span.aside.about", f.joined(f.moment(turn.start), f.exactly(turn.seconds), !turn.end && "unfinished", f.cost(turn), ...turn.models)),
    timelineLink(within, turn.key),
  );
  const passages = [
    turn.parts.map((part, index) => [asidesBefore(index), partView(part)]),
    asidesBefore(turn.parts.length),
    turn.subagents.map((subagent) => subagentView(within, subagent)),
  ];
  return h("article.turn", { key: turn.number, "data-focus": idOf(session, turn) === reading.focus }, header, h("ol.passages", passages));
}
