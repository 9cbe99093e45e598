// Now: the active runs, or else the newest.

import { actions } from "./actions.js";
import { Board, figures, notices, versionOf } from "./board.js";
import { h, render } from "./dom.js";
import * as f from "./format.js";
import { address, follow, read, remember, url } from "./live.js";
import { copy, nothing, state, warnings, welcome } from "./parts.js";
import { enrolled, userMenu } from "./users.js";
import { privacyNoteOn } from "./viewer.js";

const selection = () => ({ active: true, user: address.get("user") });

function heading(status, runs, board, menu) {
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
      menu,
      actions(selection(), status, board.isOpen),
      runs.length === 1 && h("a.button", { href: url("/run", { run: runs[0].id }) }, "Timeline"),
    ),
  );
}

const noWork = (menu) => [
  h("header.heading", h("div", h("h1", "Now")), h("div.buttons", menu)),
  h("section.card", nothing(`Nothing is recorded for ${address.get("user")}.`)),
];

export function start(main) {
  let status;
  let runs;
  let users = [];
  const board = new Board(selection, () => versionOf(status), show);
  function narrow(values) {
    remember(values);
    reload();
  }
  function show() {
    if (!status) return;
    const waiting = status.agents.filter((agent) => agent.state === "waiting").length;
    document.title = `${waiting ? `(${waiting} waiting) ` : ""}Now · hmz`;
    const menu = userMenu(users, narrow);
    if (!status.started) return render(main, address.has("user") ? [noWork(menu), warnings(status)] : welcome());
    f.cover(status.started, status.last_seen);
    render(
      main,
      heading(status, runs, board, menu),
      notices(status.alerts),
      privacyNoteOn(status.agents),
      figures(status),
      board.view(status),
      warnings(status),
    );
  }
  enrolled.then((names) => {
    users = names;
    show();
  });
  const reload = follow(async () => {
    [status, { runs }] = await Promise.all([read("/api/v1/status", selection()), read("/api/v1/runs", selection())]);
    show();
    board.refresh();
  });
}
