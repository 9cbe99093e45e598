// @ts-check
// Sessions: the list, with what each made and the command that resumes it.

import { states } from "./agents.js";
import { h, render } from "./dom.js";
import { tz } from "./filters.js";
import * as f from "./format.js";
import { Listing } from "./listing.js";
import { address, read, remember } from "./live.js";
import { command, copy, nothing, state, table, twoLines, warnings, welcome } from "./parts.js";
import { sessionUrl, userTag } from "./users.js";
import { readsTextOf, withheld } from "./viewer.js";

/**
 * These are as in schemas/json/sessions.json.
 * @typedef {import("./turns.js").Price & {id: string, user?: string, title: string, cli: string, agent: string, project: string,
 *   workspace: string, branch: string, state: string, waiting_for: string, last_seen: string, turns: number,
 *   commits: {hash: string}[], pull_requests: {url: string}[], files: string[], resume: string}} Session
 * @typedef {{sessions: Session[], total_sessions: number, next?: number, warnings: string[]}} Sessions
 */

const ownFilters = ["state", "file", "run"];

/**
 * Two users may have sessions of one id.
 * @param {Session} s
 */
const keyOf = (s) => (s.user ? `${s.id} ${s.user}` : s.id);

/** @param {Session} s */
function made({ pull_requests: pulls, commits, files }) {
  const counts = { "pull request": pulls.length, commit: commits.length, file: files.length };
  return f.joined(...Object.entries(counts).map(([noun, n]) => n && f.count(n, noun)));
}

/**
 * What a session made, and how to go on with it.
 * @param {Session} s
 */
function details({ id, workspace, pull_requests: pulls, commits, files, resume }) {
  /** @param {{url: string}} pull */
  const link = ({ url }) => h("div", /^https?:/.test(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url) : url);
  /** @type {(name: string, value: unknown) => unknown} */
  const fact = (name, value) => value && [h("dt", name), h("dd", value)];
  const relative = files.map((file) => (workspace && file.startsWith(`${workspace}/`) ? file.slice(workspace.length + 1) : file));
  return h(
    "dl.made",
    fact("Session", [id, copy(id, "the session's id")]),
    fact("Workspace", workspace),
    fact("Pull requests", pulls.length > 0 && pulls.map(link)),
    fact("Commits", commits.length > 0 && h("code", commits.map(({ hash }) => hash.slice(0, 10)).join(" "))),
    fact("Files written", files.length > 0 && h("pre.scroll", { tabindex: 0 }, relative.join("\n"))),
    fact("Resume", resume && command(resume)),
  );
}

/**
 * @param {Session[]} sessions
 * @param {() => void} show
 */
function sessionTable(sessions, show) {
  const shorten = f.shortener(sessions.map((s) => s.project || s.workspace));
  /** @param {Session} s */
  const isOpen = (s) => address.get("open") === keyOf(s);
  /** @param {Session} s */
  const place = (s) => shorten(s.project || s.workspace);
  /** @param {Session} s */
  const name = (s) => [
    twoLines(
      [userTag(s.user), h("a", { href: sessionUrl(s.id, { user: s.user }) }, s.title || s.id)],
      f.joined(...new Set([s.agent, s.cli]), s.waiting_for && `waits for ${s.waiting_for}`, made(s), !readsTextOf(s.user) && withheld),
    ),
    h("div.clip.aside.narrow", f.joined(f.moment(s.last_seen), place(s), s.branch)),
  ];
  /** @param {Session} s */
  const buttons = (s) => {
    const onclick = () => {
      remember({ open: isOpen(s) ? "" : keyOf(s) });
      show();
    };
    return [
      s.resume && h("span.wide", copy(s.resume, "the command that resumes it")),
      h("button.disclose", { type: "button", title: "Details", "aria-label": "Details", "aria-expanded": isOpen(s), onclick }),
    ];
  };
  /** @type {[string, (s: Session) => unknown, string?][]} */
  const columns = [
    ["session", name, "major"],
    ["project and branch", (s) => twoLines(h("span", { title: s.project }, place(s) || "–"), s.branch), "minor wide"],
    ["state", (s) => state(s.state)],
    ["last seen", (s) => f.moment(s.last_seen), "n wide"],
    ["turns", (s) => f.whole(s.turns), "n wide"],
    ["cost", f.cost, "n"],
    ["", buttons, "n"],
  ];
  return table(
    columns,
    sessions,
    (/** @type {Session} */ s) => ({ key: keyOf(s) }),
    (/** @type {Session} */ s) => isOpen(s) && details(s),
  );
}

/** @param {HTMLElement} main */
export function start(main) {
  document.title = "Sessions · hmz";
  /** @type {(chosen: Record<string, string>, limit: number) => Promise<Sessions>} */
  const load = (chosen, limit) => {
    const own = Object.fromEntries(ownFilters.map((name) => [name, address.get(name)]));
    return read("/api/v1/sessions", { ...chosen, ...own, limit, tz });
  };
  const listing = new Listing({ menus: ["user", "project", "branch", "agent", "cli"], load, show });

  function show() {
    const { answer, refusal, filters } = listing;
    if (!answer && !refusal) return;
    const isNarrowed = filters.isNarrowed || ownFilters.some((name) => address.has(name));
    if (answer?.total_sessions === 0 && !isNarrowed) return render(main, welcome());
    const everyRun = h("button.link", { type: "button", onclick: () => filters.change({ run: "" }) }, "Show every run's");
    const ofRun = address.has("run") && [h("span.aside", `of ${address.get("run")}`), everyRun];
    render(
      main,
      h("header.heading", h("div.title", h("h1", "Sessions"), h("span.aside", answer && f.whole(answer.total_sessions)), ofRun)),
      filters.view(filters.menu("state", states), filters.field("file", "Wrote this file")),
      listing.refusalView(),
      answer && [
        h(
          "section.card.sessions",
          answer.sessions.length ? sessionTable(answer.sessions, show) : nothing("No session passes these filters."),
        ),
        answer.next && listing.moreButton(),
        command(filters.command("hmz sessions", ownFilters)),
        warnings(answer),
      ],
    );
  }
}
