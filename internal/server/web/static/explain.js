// Where a run's time and money went.

import { bar, swatch } from "./chart.js";
import { h } from "./dom.js";
import * as f from "./format.js";
import { card, table } from "./parts.js";

const colours = {
  model: "var(--series-0)",
  tool: "var(--series-1)",
  person: "var(--series-2)",
  idle: "var(--faint)",
  other: "var(--series-3)",
};
const partsOf = (times, show) =>
  Object.entries(times).map(([kind, seconds]) => [colours[kind], seconds, `${kind}: ${f.exactly(seconds)}`, show && (() => show(kind))]);
const total = (times) => f.sum(Object.values(times));

function criticalPath({ critical_path: path, wall_seconds: wall, agents, handovers }, showLegs) {
  const label = ([kind, seconds]) => {
    const text = `${kind} ${f.exactly(seconds)}`;
    return h("li", swatch(colours[kind]), seconds ? h("button.link", { type: "button", onclick: () => showLegs(kind) }, text) : text);
  };
  const byAgent = [
    ["agent", (a) => h("div.clip", { title: a.name }, a.name), "minor"],
    ["", (a) => bar(partsOf(a.critical_path), total(agents[0].critical_path)), "major"],
    ["on the path", (a) => f.exactly(total(a.critical_path)), "n"],
    ["cost", (a) => (a.cost_usd || a.cost_is_floor ? f.cost(a) : "–"), "n"],
  ];
  const byEdge = [
    ["handover", (e) => `${e.from} → ${e.to}`],
    ["times", (e) => f.whole(e.count), "n"],
    ["wait", (e) => f.exactly(e.wait_seconds), "n"],
    [
      "cache rewritten",
      (e) => (e.rewritten_tokens ? f.joined(f.short(e.rewritten_tokens), e.rewrite_usd && f.dollars(e.rewrite_usd)) : "–"),
      "n",
    ],
  ];
  return card(
    "Critical path",
    f.exactly(wall),
    h("div.path", bar(partsOf(path, showLegs), wall)),
    h("ul.legend", Object.entries(path).map(label)),
    agents.length > 1 && table(byAgent, agents),
    handovers.length > 0 && table(byEdge, handovers),
  );
}

/** Reveal shows a slice on the timeline, and showLegs the legs of one kind on the critical path. */
export function explanation(report, reveal, showLegs) {
  const link = (s) => h("button.link.clip", { type: "button", title: f.joined(s.name, s.agent, s.turn), onclick: () => reveal(s) }, s.name);
  const ranked = (title, slices, column) =>
    slices.length > 0 &&
    card(title, "", table([["slice", link, "whole"], ["agent", (s) => h("div.clip.agent-name", s.agent), "wide"], column], slices));
  return [
    criticalPath(report, showLegs),
    h(
      "div.abreast",
      ranked("Slowest tool calls", report.slowest_tools, ["time", (s) => f.exactly(s.seconds), "n"]),
      ranked("Slowest requests", report.slowest_requests, ["time", (s) => f.exactly(s.seconds), "n"]),
    ),
    h(
      "div.abreast",
      ranked("Dearest", report.dearest, ["cost", f.cost, "n"]),
      ranked("Dearest results to carry", report.carried, [
        "carried",
        (s) => f.cost({ cost_usd: s.carried_cost_usd, cost_is_floor: s.carried_cost_is_floor }),
        "n",
      ]),
    ),
  ];
}
