// @ts-check
// Team: its people, its projects, and what they spend.

import { budgetView, isOverBudget } from "./budgets.js";
import { h, render } from "./dom.js";
import * as f from "./format.js";
import { address, follow, read, remember, url } from "./live.js";
import { card, command, figure, nothing, warnings } from "./parts.js";
import { isLate, people } from "./people.js";
import { loadShares, sharesView } from "./shares.js";
import { isEnrolled } from "./users.js";
import { you } from "./viewer.js";

/**
 * This is as in schemas/json/team.json.
 * @typedef {import("./budgets.js").Spender} Spender
 * @typedef {{today: Spender["today"], users: import("./people.js").User[], projects: Spender[], warnings: string[]}} Team
 */

const mostProjects = 10;

function signedInAs() {
  const rights = you.role === "admin" ? "You read everyone's numbers and text." : "You read everyone's numbers, and only your own text.";
  const who = you.user ? ["Signed in as ", h("b", you.user), ` (${you.role}).`] : "Signed in as the server's owner.";
  return h("p.aside.you", who, ` ${rights}`);
}

/** @param {Team} team */
function totals({ today, users, projects }) {
  const laptops = users.flatMap((user) => user.laptops);
  const late = Map.groupBy(laptops.filter(isLate), (laptop) => laptop.state);
  const lateness = f.joined(...[...late].map(([state, list]) => `${f.whole(list.length)} ${state}`).sort());
  const over = [users, projects].map((list) => list.filter(isOverBudget).length);
  /** @type {(name: string, state: "working" | "waiting") => unknown} */
  const sessions = (name, state) => {
    const counts = users.map((user) => user[state]).filter(Boolean);
    return figure(name, f.whole(f.sum(counts)), counts.length > 0 && f.count(counts.length, "user"));
  };
  return h(
    "dl.figures",
    figure("Cost today", f.cost(today), today.cost_is_floor ? h("span.warn", "a floor: some is left out") : "since the server's midnight"),
    figure("Over budget", f.whole(f.sum(over)), f.joined(f.count(over[0], "user"), f.count(over[1], "project"))),
    sessions("Working", "working"),
    sessions("Waiting", "waiting"),
    figure("Laptops", f.whole(laptops.length), lateness ? h("span.warn", lateness) : laptops.length > 0 && "all current"),
  );
}

/**
 * Those over their budget come first, and then the dearest.
 * @param {Spender[]} projects
 * @param {(values: Record<string, string>) => void} change
 */
function projectsView(projects, change) {
  const shorten = f.shortener(projects.map(({ name }) => name));
  const sorted = projects.toSorted((a, b) => Number(isOverBudget(b)) - Number(isOverBudget(a)));
  const shown = sorted.slice(0, address.has("projects") ? Infinity : mostProjects);
  /** @param {Spender} project */
  const row = (project) =>
    h(
      "li.project",
      { key: project.name },
      h("span.clip", { title: project.name }, shorten(project.name) || "no project"),
      budgetView(project, project.name !== "" && url("/cost", { project: project.name, by: "user", start: f.date(Date.now()) })),
    );
  const showAll = h("button.link", { type: "button", onclick: () => change({ projects: "all" }) }, `Show all ${f.whole(projects.length)}`);
  return card(
    "Projects",
    "today",
    shown.length ? h("ul", shown.map(row)) : nothing("No project has had work today."),
    shown.length < projects.length && h("p.rest", showAll),
  );
}

const nobody = () =>
  h("section.welcome", h("h1", "Team"), h("p", "This server has no people. Give each a token:"), command("hmz token create NAME"));

/** @param {HTMLElement} main */
export function start(main) {
  document.title = "Team · hmz";
  /** @type {Team | undefined} */
  let team;
  /** @type {import("./shares.js").Shares} */
  let shares = {};

  /** @param {Record<string, string>} values */
  function change(values) {
    remember(values);
    show();
  }

  /** @param {Record<string, string>} values */
  function changeShares(values) {
    change(values);
    reloadShares();
  }

  function show() {
    if (!team) return;
    if (!team.users.some(isEnrolled)) return render(main, nobody());
    render(
      main,
      h("header.heading", h("div", h("h1", "Team"), signedInAs())),
      totals(team),
      warnings(team),
      people(team.users, change),
      projectsView(team.projects, change),
      sharesView(shares, changeShares),
      command("hmz team"),
    );
  }

  async function loadTeam() {
    team = await read("/api/v1/team", {}); // With no tz its day is the server's, as that of the budgets' alerts is.
    show();
  }

  async function refreshShares() {
    shares = await loadShares();
    show();
  }

  follow(loadTeam, { rest: 3, every: 5000 });
  const reloadShares = follow(refreshShares, { rest: 10, every: 60000 });
}
