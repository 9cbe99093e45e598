// The agent tree: each agent, what it has running, and on request its feed.

import { covers, isAtRest, isInTurn, states } from "./agents.js";
import { h } from "./dom.js";
import { feedOf } from "./feed.js";
import * as f from "./format.js";
import { card, nothing, state } from "./parts.js";
import { isPart } from "./targets.js";
import { userTag } from "./users.js";
import { mayControl, readsTextOf, withheld } from "./viewer.js";

const mostBranches = 30;

const doing = (a) => (a.state === "waiting" ? `Waiting on a person: ${a.waiting_for ?? "an answer"}` : f.joined(a.tool, a.doing));

const leaf = (key, status, kind, text, aside, below = [], controls = null) =>
  h(
    "li",
    { key },
    h(
      "div.leaf",
      h("i.dot", { "data-state": status, title: status, role: "img", "aria-label": status }),
      h("span.kind", kind),
      h("span.clip", { title: text }, text),
      h("span.aside", aside),
      controls,
    ),
    branches(below),
  );

function branches(leaves) {
  const rest = leaves.slice(mostBranches);
  const more = rest.length > 0 && h("li", h("details", h("summary.aside", `and ${f.whole(rest.length)} more`), h("ul", rest)));
  return leaves.length > 0 && h("ul.branches", leaves.slice(0, mostBranches), more);
}

// In what follows, a scope is the tree's view, with the moment, and the agent and the top-level session being drawn.

function pendingStop(stopsAt, isOwn, scope) {
  scope.redrawSoon();
  const left = Math.ceil(f.between(scope.now, stopsAt));
  return h(
    "span.pending",
    h("span", { role: "timer" }, left > 0 ? `Stops in ${f.length(left)}` : "Stopping"),
    mayControl() && h("button", { type: "button", onclick: () => scope.keep(isOwn) }, "Keep"),
  );
}

function pendingStopOfSession(s, scope) {
  const isOwn = (target) => !isPart(target) && covers(scope.agent, target) && target.session === s.id;
  return s.stops_at && pendingStop(s.stops_at, isOwn, scope);
}

/** The way to stop a subagent or a shell, or to keep it if a stop is due. */
function partControls(part, noun, isOwn, scope) {
  if (scope.isPast) return null;
  if (part.stops_at) return pendingStop(part.stops_at, isOwn, scope);
  if (!mayControl()) return null;
  const label = `Stop the ${noun} ${part.title || part.id}`;
  return h("button.link.stop", { type: "button", "aria-label": label, onclick: () => scope.stop(noun, isOwn) }, "Stop");
}

function sessionLeaf(s, kind, scope) {
  const isRoot = kind === "session";
  const text = f.joined(...new Set([s.title, !isRoot && !isAtRest(s.state) && doing(s)])) || s.id;
  const canStop = kind === "subagent" && isInTurn(s.state);
  const isOwn = (target) => target.subagent === s.id;
  return leaf(
    s.id,
    s.state,
    kind === "advisor" ? f.joined(kind, s.type) : s.type || kind,
    text,
    f.joined(isRoot && s.pane && `tmux ${s.pane}`, s.seconds && f.length(s.seconds), f.cost(s)),
    workOf(s, isRoot ? { ...scope, root: s } : scope),
    isRoot ? pendingStopOfSession(s, scope) : canStop && partControls(s, "subagent", isOwn, scope),
  );
}

function todoLeaf(todos, isWhole) {
  const done = todos.filter((todo) => todo.status === "done").length;
  const next = todos.find((todo) => todo.status === "running") ?? todos.find((todo) => todo.status !== "done");
  const all = isWhole ? todos.map((todo, i) => leaf(i, todo.status, todo.status, todo.text)) : [];
  const text = isWhole ? "" : (next?.text ?? "All done");
  return leaf("todos", next?.status ?? "done", "todos", text, `${done} of ${todos.length}`, all);
}

const ageOf = (task, now) => f.length(f.between(task.started, task.ended ?? now));

function taskLeaf(task, scope) {
  const canStop = task.type === "shell" && !task.ended;
  const isOwn = (target) => target.shell === task.id && target.session === scope.root.id;
  const controls = canStop && partControls(task, "background shell", isOwn, scope);
  return leaf(task.id, task.status, task.type, task.title, f.joined(task.status, ageOf(task, scope.now)), [], controls);
}

function workOf(s, scope) {
  const sessions = (list, kind) =>
    list.toSorted((a, b) => isAtRest(a.state) - isAtRest(b.state)).map((each) => sessionLeaf(each, kind, scope));
  const left = (call) => (call.wakes ? `wakes in ${f.length(f.between(scope.now, call.wakes))}` : ageOf(call, scope.now));
  return [
    s.todos.length ? [todoLeaf(s.todos, scope.feeds.has(scope.agent.key))] : [],
    s.running.map((call) =>
      leaf(call.started, s.state === "stale" ? "stale" : "running", call.tool, call.command || call.title, left(call)),
    ),
    sessions(s.subagents, "subagent"),
    s.workflows.map((w) => leaf(w.id, w.status, w.type, w.title, `${w.active} of ${w.total} active`, sessions(w.members, "subagent"))),
    sessions(s.advisors, "advisor"),
    s.background.map((task) => taskLeaf(task, scope)),
    s.cron.map((job) => leaf(job.id, job.status, "cron", job.title, f.joined(job.schedule, job.firings && f.count(job.firings, "firing")))),
  ].flat();
}

/** Where an agent works, and with what. */
function placeOf(a, { shorten, hasSeveralRuns }) {
  const fact = (name, text, whole) => text && h("span", { title: whole }, h("span.aside", `${name} `), text);
  const about = [a.role, a.cli, a.model, a.effort, a.tier].filter((part) => !a.name.includes(part));
  const context = a.context_window && `${Math.floor((100 * a.context_left) / a.context_window)}% context left`;
  const isOwnProject = !a.project || a.project === a.checkout;
  return h(
    "span.place",
    fact("run", hasSeveralRuns && a.run),
    fact("project", !isOwnProject && shorten(a.project), a.project),
    fact(isOwnProject ? "in" : "checkout", a.checkout && shorten(a.checkout), a.checkout),
    fact("branch", a.branch),
    fact("tmux", a.pane),
    h("span.aside", f.joined(...about, context)),
  );
}

function subjectOf({ title, user }) {
  if (title) return h("span.subject", { title }, title);
  return !readsTextOf(user) && h("span.aside", withheld);
}

function agent(a, view) {
  const scope = { ...view, agent: a, root: a.sessions[0] };
  const isOpen = view.feeds.has(a.key);
  const since = a.since && f.length(f.between(a.since, view.now));
  const hasOneSession = a.sessions.length === 1;
  return h(
    "li.agent",
    { key: a.key, "data-state": a.state },
    h(
      "button.row",
      { type: "button", "aria-expanded": isOpen, onclick: () => view.toggle(a.key) },
      h("span.headline", userTag(a.user), h("b.name", a.name), subjectOf(a)),
      h("span.since", state(a.state, a.exit_code), h("span.aside", since)),
      placeOf(a, view),
      h("span.aside.spent", f.joined(f.count(a.turns, "turn"), f.cost(a))),
      doing(a) !== a.title && h("span.doing.clip", doing(a)),
    ),
    hasOneSession && pendingStopOfSession(scope.root, scope),
    branches(hasOneSession ? workOf(scope.root, scope) : a.sessions.map((s) => sessionLeaf(s, "session", scope))),
    isOpen && feedOf(a, view.feeds.get(a.key)),
  );
}

/**
 * The board gives feeds, which has the entries of each open row by its key; toggle, stop
 * and keep, which the reader sets off; and redrawSoon, which a countdown calls.
 */
export function tree({ agents, at }, board) {
  const view = {
    ...board,
    now: at ?? Date.now(),
    isPast: Boolean(at),
    hasSeveralRuns: new Set(agents.map((a) => a.run)).size > 1,
    shorten: f.shortener(agents.flatMap((a) => [a.project, a.checkout]).filter(Boolean)),
  };
  const counts = states.map((name) => [agents.filter((a) => a.state === name).length, name]);
  const rows = agents.map((a) => agent(a, view));
  return card(
    "Agents",
    f.joined(...counts.map((pair) => pair[0] && pair.join(" "))),
    rows.length ? h("ul.agents", rows) : nothing("No agent has started."),
  );
}
