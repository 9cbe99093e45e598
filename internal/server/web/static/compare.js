// @ts-check
// Compare: two runs, sessions or days, or a run against those before it.

import { difference } from "./difference.js";
import { h, render } from "./dom.js";
import { tz } from "./filters.js";
import * as f from "./format.js";
import { isRefusal, refusal } from "./listing.js";
import { address, follow, read, remember } from "./live.js";
import { choice, command, nothing, warnings } from "./parts.js";
import { userFlag, userMenu } from "./users.js";

/** @typedef {{id: string, title: string}} Suggestion */

const usualLast = 5;

/** The comparison that the URL asks for, as parameters and as a command. It is null while a side is missing. */
function question() {
  const [before, after, last] = ["before", "after", "last"].map((name) => address.get(name));
  if (after && last) {
    const flags = [`--run=${f.quoted(after)}`, `--against-last=${f.quoted(last)}`, userFlag()];
    return { parameters: { run: after, "against-last": last }, line: f.commandLine("hmz diff", flags, []) };
  }
  return before && after ? { parameters: { before, after }, line: f.commandLine("hmz diff", [userFlag()], [before, after]) } : null;
}

/**
 * @param {Suggestion[]} suggestions
 * @param {(values: Record<string, string | number | null>) => void} change
 */
function chooser(suggestions, change) {
  /** @type {(name: string, label: string, props: object) => unknown} */
  const field = (name, label, props) => {
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) => change({ [name]: target.value.trim() });
    return h("label.field", { key: name }, label, h("input", { name, value: address.get(name) ?? "", onchange, ...props }));
  };
  const side = { list: "sides", placeholder: "A run, a session or a day" };
  const isMedian = address.has("last");
  const swap = () => change({ before: address.get("after"), after: address.get("before") });
  const modes = Object.entries({ two: "Two", median: "A run and its median" });
  return [
    h(
      "header.heading",
      h("div.title", h("h1", "Compare"), userMenu([], change)),
      choice("Compare", modes, isMedian ? "median" : "two", (/** @type {string} */ mode) =>
        change({ last: mode === "median" ? usualLast : "" }),
      ),
    ),
    h(
      "div.sides",
      isMedian ? field("last", "Earlier runs of its series", { type: "number", min: 1 }) : field("before", "Before", side),
      !isMedian && h("button", { type: "button", title: "Swap", "aria-label": "Swap", onclick: swap }, "⇄"),
      field("after", isMedian ? "Run" : "After", side),
      h(
        "datalist",
        { id: "sides" },
        suggestions.map(({ id, title }) => h("option", { value: id }, title)),
      ),
    ),
  ];
}

/** @param {HTMLElement} main */
export function start(main) {
  document.title = "Compare · hmz";
  if (!address.size) remember({ before: "yesterday", after: "today" });
  /** @type {Suggestion[]} */
  let suggestions = [];
  /** @type {unknown} */
  let outcome;

  /** @param {Record<string, string | number | null>} values */
  function change(values) {
    remember(values);
    outcome = null;
    show();
    reload();
  }

  function show() {
    render(main, chooser(suggestions, change), outcome);
  }

  async function answer() {
    const asked = question();
    if (!asked) return h("section.card", nothing("Name both sides: a run's id, a session's id, or a day such as 2026-12-24 or yesterday."));
    const user = address.get("user");
    try {
      /** @type {import("./difference.js").Diff} */
      const diff = await read("/api/v1/diff", { ...asked.parameters, user, tz });
      return [difference(diff), diff.notes.map((note) => h("p.aside", note)), command(asked.line), warnings(diff)];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return refusal(error.message);
    }
  }

  async function load() {
    outcome = await answer();
    show();
  }

  async function suggest() {
    const [{ runs }, { sessions }] = await Promise.all(["runs", "sessions"].map((name) => read(`/api/v1/${name}`, { limit: 50 })));
    suggestions = [...["today", "yesterday"].map((id) => ({ id, title: "" })), ...runs, ...sessions];
    show();
  }

  const reload = follow(load, { rest: 3, every: 60000 });
  follow(suggest, { rest: 20, every: 60000 });
}
