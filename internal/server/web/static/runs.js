// Runs: the list. Its filters pick runs, so that each row stays a whole run.

import { h, render } from "./dom.js";
import * as f from "./format.js";
import { address, follow, read, url } from "./live.js";
import { filters, nothing, state, table, warnings, welcome } from "./parts.js";

const pageLength = 100;
const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;

const twoLines = (first, second) => [h("div.clip", first), h("div.clip.aside", { title: second }, second)];

const columns = [
  ["run", (r) => twoLines(h("a", { href: url("/run", { run: r.id }) }, r.title || r.id), r.title ? r.id : "untitled"), "major"],
  [
    "workspace and agents",
    (r) => twoLines(h("span", { title: r.workspaces.join("\n") }, r.workspaces.map(f.folder).join(", ") || "–"), r.agents.join(", ")),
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
    const { runs, total_runs: total, next, unfiltered } = listing;
    if (!unfiltered.runs) return render(main, welcome());
    // The list is loaded again from its start, since new work moves a run to the top.
    const more = () => {
      limit += 5 * pageLength;
      reload();
    };
    const refilter = () => {
      limit = pageLength;
      reload();
    };
    render(
      main,
      h(
        "header.heading",
        h("div.title", h("h1", "Runs"), h("span.aside", total < unfiltered.runs && `${f.whole(total)} of `, f.whole(unfiltered.runs))),
      ),
      filters({ workspace: unfiltered.workspaces, agent: unfiltered.agents }, refilter),
      h("section.card.runs", runs.length ? table(columns, runs, (r) => ({ key: r.id })) : nothing("No run passes these filters.")),
      next && h("button.more", { type: "button", onclick: more }, "Show more"),
      warnings(listing),
    );
  }
  const load = async () => {
    const chosen = Object.fromEntries(["workspace", "agent", "start", "end"].map((name) => [name, address.get(name)]));
    listing = await read("/api/v1/runs", { ...chosen, filter: true, limit, tz });
    show();
  };
  const reload = follow(load, { rest: 3, every: 15000 });
}
