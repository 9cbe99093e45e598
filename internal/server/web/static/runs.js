// Runs: the list. It is filtered here, so that each row stays a whole run.

import { h, render } from "./dom.js";
import * as f from "./format.js";
import { address, follow, read, url } from "./live.js";
import { filters, nothing, state, table, warnings, welcome } from "./parts.js";

const pageLength = 100;

function isWanted(run) {
  const { workspace, agent, start, end } = Object.fromEntries(address);
  return (
    (!workspace || run.workspace === workspace) &&
    (!agent || run.agents.includes(agent)) &&
    (!start || f.date(run.last_seen) >= start) &&
    (!end || f.date(run.started) <= end)
  );
}

const twoLines = (first, second) => [h("div.clip", first), h("div.clip.aside", { title: second }, second)];

const columns = [
  ["run", (r) => twoLines(h("a", { href: url("/run", { run: r.id }) }, r.title || r.id), r.title ? r.id : "untitled"), "major"],
  [
    "workspace and agents",
    (r) => twoLines(h("span", { title: r.workspace }, f.folder(r.workspace) || "–"), r.agents.join(", ")),
    "minor wide",
  ],
  ["state", (r) => state(r.state, r.exit_code)],
  ["started", (r) => f.moment(r.started), "n wide"],
  ["time", (r) => f.length(f.between(r.started, r.last_seen)), "n wide"],
  ["turns", (r) => f.whole(r.turns), "n wide"],
  ["tokens", (r) => f.short(f.tokens(r)), "n wide"],
  ["cost", f.cost, "n"],
];

export function start(main) {
  document.title = "Runs · hmz";
  let listing;
  let limit = pageLength;
  function show() {
    const { runs } = listing;
    if (!runs.length) return render(main, welcome());
    const wanted = runs.filter(isWanted);
    const more = () => {
      limit += 5 * pageLength;
      show();
    };
    render(
      main,
      h(
        "header.heading",
        h(
          "div.title",
          h("h1", "Runs"),
          h("span.aside", wanted.length < runs.length && `${f.whole(wanted.length)} of `, f.whole(runs.length)),
        ),
      ),
      filters({ workspace: runs.map((r) => r.workspace), agent: runs.flatMap((r) => r.agents) }, show),
      h(
        "section.card.runs",
        wanted.length ? table(columns, wanted.slice(0, limit), (r) => ({ key: r.id })) : nothing("No run passes these filters."),
      ),
      wanted.length > limit && h("button.more", { type: "button", onclick: more }, "Show more"),
      warnings(listing),
    );
  }
  const load = async () => {
    listing = await read("/api/v1/runs", {});
    show();
  };
  follow(load, { rest: 3, every: 15000 });
}
