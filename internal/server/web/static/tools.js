// @ts-check
// Tools: the calls to each tool and MCP server, and what their results cost to carry.

import { h, render } from "./dom.js";
import { tz } from "./filters.js";
import * as f from "./format.js";
import { Listing } from "./listing.js";
import { address, read, remember } from "./live.js";
import { card, command, figure, nothing, table, warnings } from "./parts.js";

/**
 * These are as in schemas/json/tools.json.
 * @typedef {{name: string, calls: number, errors: number, seconds: number, p50_seconds: number, p95_seconds: number,
 *   output_bytes: number, unsized_calls: number, result_tokens: number, carried_cost_usd: number, carried_cost_is_floor: boolean}} Use
 * @typedef {import("./turns.js").Price & {total: Use, tools: Use[], servers: Use[], warnings: string[]}} Tools
 */

/** @param {Use} use */
const carried = (use) => f.cost({ cost_usd: use.carried_cost_usd, cost_is_floor: use.carried_cost_is_floor });

/** @param {Use} use */
const failures = ({ errors, calls }) => (errors ? h("span.bad", `${f.whole(errors)} (${f.percent(errors / calls)})`) : "0");

/** @param {Use} use */
function output({ output_bytes: bytes, unsized_calls: unsized }) {
  if (!unsized) return f.bytes(bytes);
  return bytes ? `≥${f.bytes(bytes)}` : "unknown";
}

/** @type {{name: string, value: (use: Use) => number, cell: (use: Use) => unknown, isWide?: boolean}[]} */
const measures = [
  { name: "calls", value: (use) => use.calls, cell: (use) => f.whole(use.calls) },
  { name: "failed", value: (use) => use.errors, cell: failures },
  { name: "time", value: (use) => use.seconds, cell: (use) => f.exactly(use.seconds), isWide: true },
  { name: "p50", value: (use) => use.p50_seconds, cell: (use) => f.exactly(use.p50_seconds), isWide: true },
  { name: "p95", value: (use) => use.p95_seconds, cell: (use) => f.exactly(use.p95_seconds), isWide: true },
  { name: "output", value: (use) => use.output_bytes, cell: output, isWide: true },
  { name: "carried", value: (use) => use.carried_cost_usd, cell: carried },
];

/**
 * A table whose headings sort it, highest first.
 * @param {string} subject
 * @param {Use[]} uses
 * @param {() => void} show
 */
function useTable(subject, uses, show) {
  const order = measures.find(({ name }) => name === address.get("sort")) ?? measures[measures.length - 1];
  const columns = measures.map(({ name, cell, isWide }) => {
    const onclick = () => {
      remember({ sort: name });
      show();
    };
    return [h("button.sort", { type: "button", "aria-pressed": name === order.name, onclick }, name), cell, isWide ? "n wide" : "n"];
  });
  return table(
    [[subject, (/** @type {Use} */ use) => use.name], ...columns],
    uses.toSorted((a, b) => order.value(b) - order.value(a)),
    (/** @type {Use} */ use) => ({ key: use.name }),
  );
}

/** @param {Tools} answer */
function totals(answer) {
  const { total, tools } = answer;
  return h(
    "dl.figures",
    figure("Carried cost", carried(total), `estimated, of ${f.cost(answer)} spent`),
    figure("Calls", f.whole(total.calls), `to ${f.count(tools.length, "tool")}`),
    figure("Failed", f.whole(total.errors), `${f.percent(total.errors / total.calls)} of calls`),
    figure("Time", f.exactly(total.seconds), `median ${f.exactly(total.p50_seconds)}`),
    figure("Output", output(total), `${f.short(total.result_tokens)} tokens`),
  );
}

/** @param {HTMLElement} main */
export function start(main) {
  document.title = "Tools · hmz";
  /** @type {(chosen: Record<string, string>) => Promise<Tools>} */
  const load = (chosen) => read("/api/v1/tools", { ...chosen, limit: "0", tz });
  const listing = new Listing({ menus: ["user", "project", "workspace", "agent"], load, show });

  /** @param {Tools} answer */
  const tables = (answer) => [
    totals(answer),
    answer.servers.length > 0 && card("MCP servers", "", useTable("server", answer.servers, show)),
    card("Each tool", "Carried is what results went on costing in later prompts.", useTable("tool", answer.tools, show)),
    command(listing.filters.command("hmz tools")),
  ];

  function show() {
    const { answer, filters } = listing;
    render(
      main,
      h("header.heading", h("h1", "Tools")),
      filters.view(),
      listing.refusalView(),
      answer && [answer.tools.length ? tables(answer) : h("section.card", nothing("No tool was called.")), warnings(answer)],
    );
  }
}
