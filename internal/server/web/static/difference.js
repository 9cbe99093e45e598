// @ts-check
// Two pieces of work side by side, and the causes of the change in cost.

import { h } from "./dom.js";
import * as f from "./format.js";
import { url } from "./live.js";
import { card, figure, nothing, table } from "./parts.js";
import { sessionUrl } from "./users.js";

/**
 * These are as in schemas/json/diff.json.
 * @typedef {object} Side
 * @property {string} name
 * @property {string} kind
 * @property {number} cost_usd
 * @property {boolean} cost_is_floor
 * @property {{input: number, output: number, cache_read: number, cache_write: number}} tokens
 * @property {number} cache_hit_rate
 * @property {number} wall_seconds
 * @property {Record<string, number>} critical_path
 * @property {number} turns
 * @property {number} requests
 * @property {number} tool_calls
 * @property {number} failed_turns
 * @property {number} failed_requests
 * @property {number} failed_tool_calls
 * @property {number} failed_commands
 * @property {{name: string, requests: number, cost_usd: number, cost_is_floor: boolean}[]} models
 * @property {{name: string, version: string}[]} clis
 */

/**
 * @typedef {{cause: string, cost_usd: number}} Cause
 * @typedef {{before: Side, after: Side, change_usd: number, causes: Cause[], baseline?: {runs: {id: string}[]},
 *   notes: string[], warnings: string[]}} Diff
 * @typedef {(n: number) => string} Write
 */

/** @type {(change: number, write: Write) => string} */
const signed = (change, write) => (change ? `${change > 0 ? "+" : "−"}${write(Math.abs(change))}` : "–");

/** @type {(before: number, after: number) => string} */
const percentChange = (before, after) => (before && before !== after ? signed((after - before) / before, f.percent) : "");

/** @type {Record<string, {name: string, measure?: (side: Side) => string}>} */
const causes = {
  requests: { name: "Number of requests", measure: (side) => f.whole(side.requests) },
  prompt_size: { name: "Prompt size", measure: (side) => f.short((f.tokens(side) - side.tokens.output) / side.requests) },
  cache_misses: { name: "Cache misses", measure: (side) => f.percent(1 - side.cache_hit_rate) },
  output: { name: "Output per request", measure: (side) => f.short(side.tokens.output / side.requests) },
  model: { name: "Model and its rates" },
  other: { name: "Fees, and usage known only as totals" },
};

/** @param {Side} side */
function sideName({ kind, name }) {
  /** @type {Record<string, string>} */
  const links = { run: url("/run", { run: name }), session: sessionUrl(name.replace(/^session /, "")) };
  return links[kind] ? h("a", { href: links[kind] }, name) : name;
}

/** @param {Diff} diff */
function totals({ before, after, change_usd: change }) {
  const note = before.cost_is_floor || after.cost_is_floor ? "of the part that is known" : percentChange(before.cost_usd, after.cost_usd);
  return h(
    "dl.figures.three",
    figure("Before", f.cost(before), sideName(before)),
    figure("After", f.cost(after), sideName(after)),
    figure("Change", change ? signed(change, f.dollars) : "none", note),
  );
}

/** @param {Diff} diff */
function causesCard({ before, after, causes: all }) {
  const shown = all.filter((cause) => cause.cost_usd);
  const largest = Math.max(...shown.map((cause) => Math.abs(cause.cost_usd)));
  /** @param {Cause} row */
  const name = ({ cause }) => {
    const { name = f.words(cause), measure } = causes[cause] ?? {};
    return [name, measure && before.requests > 0 && after.requests > 0 && h("div.aside", `${measure(before)} → ${measure(after)}`)];
  };
  /** @param {Cause} row */
  const bar = ({ cost_usd: cost }) => h("div.diverging", h(cost > 0 ? "i.up" : "i.down", { "--share": Math.abs(cost) / largest }));
  const columns = [
    ["cause", name],
    ["", bar, "major"],
    ["cost", (/** @type {Cause} */ cause) => signed(cause.cost_usd, f.dollars), "n"],
  ];
  return card(
    "Why the cost changed",
    "The causes add up to the change.",
    shown.length ? table(columns, shown) : nothing("It did not change."),
  );
}

/** @param {Diff} diff */
function figuresCard({ before, after }) {
  /** @typedef {{name: string, of: (side: Side) => number, write: Write, isPart?: boolean}} Row */
  /** @type {(name: string) => Row} */
  const part = (name) => ({ name, of: (side) => side.critical_path[name] ?? 0, write: f.exactly, isPart: true });
  const counts = /** @type {const} */ ([
    "turns",
    "requests",
    "tool_calls",
    "failed_turns",
    "failed_requests",
    "failed_tool_calls",
    "failed_commands",
  ]);
  /** @type {Row[]} */
  const rows = [
    { name: "wall time", of: (side) => side.wall_seconds, write: f.exactly },
    ...["model", "tool", "person", "other", "idle"].map(part),
    ...counts.map((key) => ({ name: f.words(key), of: (/** @type {Side} */ side) => side[key], write: f.whole })),
  ];
  /** @type {[string, (row: Row) => unknown, string?][]} */
  const columns = [
    ["", ({ name, isPart }) => (isPart ? h("span.indented", name) : name)],
    ["before", ({ of, write }) => write(of(before)), "n"],
    ["after", ({ of, write }) => write(of(after)), "n"],
    ["change", ({ of, write }) => signed(of(after) - of(before), write), "n"],
    ["", ({ of }) => percentChange(of(before), of(after)), "n wide aside"],
  ];
  const shown = rows.filter(({ of }) => of(before) || of(after));
  return shown.length > 0 && card("Time and work", "", table(columns, shown));
}

/**
 * A row for each name, with what each side has of it.
 * @param {string} title
 * @param {Diff} diff
 * @param {(side: Side) => {name: string, text: string}[]} entriesOf
 */
function sideBySide(title, { before, after }, entriesOf) {
  const names = [...new Set([before, after].flatMap(entriesOf).map(({ name }) => name))].sort();
  /** @type {(side: Side) => (name: string) => string} */
  const cell = (side) => (name) =>
    entriesOf(side)
      .flatMap((entry) => (entry.name === name ? [entry.text] : []))
      .join(", ") || "–";
  const columns = [
    ["", (/** @type {string} */ name) => name || "unknown"],
    ["before", cell(before)],
    ["after", cell(after)],
  ];
  return names.length > 0 && card(title, "", table(columns, names));
}

/** @param {Diff} diff */
export function difference(diff) {
  /** @param {Side} side */
  const models = (side) => side.models.map((m) => ({ name: m.name, text: f.joined(f.count(m.requests, "request"), f.cost(m)) }));
  /** @param {Side} side */
  const clis = (side) => side.clis.map(({ name, version }) => ({ name, text: version || "version unknown" }));
  const earlier = diff.baseline?.runs.map(({ id }) => sideName({ ...diff.before, kind: "run", name: id }));
  return [
    totals(diff),
    earlier && h("p.aside.links", "The median is of", earlier),
    h(
      "div.halves",
      h("div.stack", causesCard(diff), sideBySide("Models", diff, models), sideBySide("CLIs", diff, clis)),
      figuresCard(diff),
    ),
  ];
}
