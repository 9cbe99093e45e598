// Runs: the list. Its filters pick runs, so that each row stays a whole run.

import { h, render } from "./dom.js";
import { tz } from "./filters.js";
import * as f from "./format.js";
import { Listing } from "./listing.js";
import { read, url } from "./live.js";
import { nothing, state, table, twoLines, warnings, welcome } from "./parts.js";
import { userTag } from "./users.js";
import { readsTextOf, withheld } from "./viewer.js";

const mostUsers = 2;

const usersOf = ({ users = [] }) => [
  users.slice(0, mostUsers).map(userTag),
  users.length > mostUsers && userTag(`+${users.length - mostUsers}`),
];
const whyUntitled = ({ users = [""] }) => (users.every(readsTextOf) ? "untitled" : withheld);

const columns = (shorten) => [
  [
    "run",
    (r) => [
      twoLines([usersOf(r), h("a", { href: url("/run", { run: r.id }) }, r.title || r.id)], r.title ? r.id : whyUntitled(r)),
      h("div.clip.aside.narrow", f.joined(f.moment(r.started), r.agents.join(", "))),
    ],
    "major",
  ],
  [
    "workspace and agents",
    (r) => twoLines(h("span", { title: r.workspaces.join("\n") }, r.workspaces.map(shorten).join(", ") || "–"), r.agents.join(", ")),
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
  const load = (chosen, limit) => read("/api/v1/runs", { ...chosen, filter: true, limit, tz });
  const listing = new Listing({ menus: ["user", "workspace", "agent"], load, show });

  function show() {
    const { answer, refusal, filters } = listing;
    if (!answer && !refusal) return;
    if (answer && !answer.unfiltered.runs) return render(main, welcome());
    const count = answer && [
      answer.total_runs < answer.unfiltered.runs && `${f.whole(answer.total_runs)} of `,
      f.whole(answer.unfiltered.runs),
    ];
    render(
      main,
      h("header.heading", h("div.title", h("h1", "Runs"), h("span.aside", count))),
      filters.view(),
      listing.refusalView(),
      answer && [
        h(
          "section.card.runs",
          answer.runs.length
            ? table(columns(f.shortener(answer.unfiltered.workspaces)), answer.runs, (r) => ({ key: r.id }))
            : nothing("No run passes these filters."),
        ),
        answer.next && listing.moreButton(),
        warnings(answer),
      ],
    );
  }
}
