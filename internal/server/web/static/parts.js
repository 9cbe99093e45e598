// Pieces that several views use.

import { h } from "./dom.js";

export const card = (title, aside, ...body) =>
  h("section.card", { key: title, "aria-label": title }, h("header", h("h2", title), h("div.aside", aside)), body);

export const nothing = (text) => h("p.nothing", text);
export const state = (name, exitCode) =>
  h("span.state", { "data-state": name }, name === "failed" && exitCode ? `failed (exit ${exitCode})` : name);
export const figure = (name, value, note) => h("div", h("dt", name), h("dd", h("b", value), h("small", note)));
export const warnings = ({ warnings }) => warnings.map((text) => h("p.notice", text));

/** A list that scrolls, by keyboard too. */
export const scroller = (label, items) => h("ol.log.scroll", { tabindex: 0, "aria-label": label }, items);

export function copy(text, label) {
  async function onclick({ currentTarget: button }) {
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(text);
    } else {
      // Plain HTTP from another machine has no clipboard API.
      const fill = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      };
      document.addEventListener("copy", fill, { once: true });
      document.execCommand("copy");
    }
    button.dataset.done = "";
    setTimeout(() => delete button.dataset.done, 1200);
  }
  return h("button.copy", { type: "button", title: `Copy ${label}`, "aria-label": `Copy ${label}`, onclick });
}

export const command = (text) => h("div.command", h("code", text), copy(text, "the command"));

/**
 * Columns are [heading, a function of the row, classes]. The classes are n for numbers, and wide for what a phone leaves out.
 * @param {(row: any) => object} [propsOf]
 * @param {(row: any) => unknown} [below] What to show across the table under a row.
 */
export function table(columns, rows, propsOf = () => ({}), below = () => null) {
  const head = columns.map(([name, , kind]) => h("th", { class: kind, scope: "col" }, name));
  const cells = (row) => columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row)));
  const across = (content) => content && h("tr.below", h("td", { colspan: columns.length }, content));
  const body = rows.map((row) => [h("tr", propsOf(row), cells(row)), across(below(row))]);
  return h("div.table", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** Buttons of which one is pressed. Options are [value, label]. */
export function choice(label, options, chosen, choose) {
  const button = ([value, text]) => h("button", { type: "button", "aria-pressed": value === chosen, onclick: () => choose(value) }, text);
  return h("div.choice", { role: "group", "aria-label": label }, options.map(button));
}

/** A menu of one parameter, which has the chosen value even if the values lack it. */
export function menu(name, values, value, change) {
  const options = [...new Set([...values, value])].filter(Boolean).sort();
  return h(
    "select",
    { key: name, name, "aria-label": name, value, onchange: ({ target }) => change({ [name]: target.value }) },
    h("option", { value: "" }, `Every ${name === "cli" ? "CLI" : name}`),
    options.map((option) => h("option", { key: option, value: option }, option)),
  );
}

export const measureChoice = (chosen, choose) => choice("Measure", Object.entries({ cost: "Cost", tokens: "Tokens" }), chosen, choose);

/** A cell of two lines. */
export const twoLines = (first, second) => [h("div.clip", first), h("div.clip.aside", { title: second }, second)];

/** What an empty store shows. */
export function welcome() {
  const way = (title, text, ...commands) => h("li", h("h2", title), h("p", text), commands.map(command));
  return h(
    "section.welcome",
    h("h1", "Connect an agent"),
    h("p", "Nothing is recorded yet. This page fills in as soon as an agent reports."),
    h(
      "ol",
      way(
        "A coding agent on this machine",
        "Just start it: hmz reads its transcripts. Setup connects Claude Code, Codex, Gemini CLI, Copilot CLI and opencode. " +
          "It adds exact timings, shows when one waits on you, and lets you send to it and stop it.",
        "hmz setup",
      ),
      way(
        "Several agents as one run",
        "Name each agent, and give them the same run.",
        'hmz run --run fix-login --agent actor -- claude -p "Fix the login test"',
      ),
      way(
        "Anything that speaks OpenTelemetry",
        "Point its exporter here. Spans in the GenAI conventions become turns, requests and tool calls. If this server has a token, send it as a bearer token.",
        `export OTEL_EXPORTER_OTLP_ENDPOINT=${location.origin}`,
      ),
      way("No agent at hand", "Watch a simulated team, on a page of its own.", "hmz demo --keep"),
    ),
  );
}
