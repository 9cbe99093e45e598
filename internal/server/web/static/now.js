// Now: the active runs, or else the newest.

import { actions } from "./actions.js";
import { Board, figures, notices, versionOf } from "./board.js";
import { h, render } from "./dom.js";
import * as f from "./format.js";
import { follow, read, url } from "./live.js";
import { copy, state, warnings, welcome } from "./parts.js";

const selection = { active: true };

function heading(status, runs, board) {
  const link = (run) => h("a", { key: run.id, href: url("/run", { run: run.id }) }, run.id);
  const several = runs.length > 1;
  const flows = status.flows.map((flow) => f.joined(flow.name, flow.title)).join(" › ");
  return h(
    "header.heading",
    h(
      "div",
      h(
        "div.title",
        h("h1", several ? `${runs.length} active runs` : status.selection),
        runs.length === 1 && copy(runs[0].id, "the run's id"),
        state(status.state),
      ),
      h("p.aside", several ? h("span.links", runs.map(link)) : f.joined(flows || runs[0]?.title, runs[0]?.workspace)),
    ),
    h(
      "div.buttons",
      actions(selection, status, board.isOpen),
      runs.length === 1 && h("a.button", { href: url("/run", { run: runs[0].id }) }, "Timeline"),
    ),
  );
}

export function start(main) {
  let status;
  let runs;
  const board = new Board(
    () => selection,
    () => versionOf(status),
    show,
  );
  function show() {
    if (!status) return;
    const waiting = status.agents.filter((agent) => agent.state === "waiting").length;
    document.title = `${waiting ? `(${waiting} waiting) ` : ""}Now · hmz`;
    if (!status.started) return render(main, welcome());
    f.cover(status.started, status.last_seen);
    render(main, heading(status, runs, board), notices(status.alerts), figures(status), board.view(status), warnings(status));
  }
  follow(async () => {
    [status, { runs }] = await Promise.all([read("/api/v1/status", selection), read("/api/v1/runs", selection)]);
    show();
    board.refresh();
  });
}
