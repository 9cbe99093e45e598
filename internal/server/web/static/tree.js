// The agent tree: each agent, what it has running, and on request its feed.

import { h } from "./dom.js";
import * as f from "./format.js";
import { url } from "./live.js";
import { card, copy, nothing, scroller, state } from "./parts.js";

const urgency = ["waiting", "working", "stale", "failed", "idle"];
const mostBranches = 30;

const doing = (a) => (a.state === "waiting" ? `Waiting on a person: ${a.waiting_for ?? "an answer"}` : f.joined(a.tool, a.doing));

const leaf = (key, status, kind, text, aside, below = []) =>
  h(
    "li",
    { key },
    h(
      "div.leaf",
      h("i.dot", { "data-state": status, title: status, role: "img", "aria-label": status }),
      h("span.kind", kind),
      h("span.clip", { title: text }, text),
      h("span.aside", aside),
    ),
    branches(below),
  );

function branches(leaves) {
  const more = leaves.length - mostBranches;
  return leaves.length > 0 && h("ul.branches", leaves.slice(0, mostBranches), more > 0 && h("li.aside", `and ${f.whole(more)} more`));
}

function sessionLeaf(s, kind, now) {
  const text = f.joined(s.title, kind !== "session" && s.state !== "idle" && doing(s)) || s.id;
  return leaf(
    s.id,
    s.state,
    kind === "advisor" ? f.joined(kind, s.type) : s.type || kind,
    text,
    f.joined(s.seconds && f.length(s.seconds), f.cost(s)),
    workOf(s, now),
  );
}

function todoLeaf(todos) {
  const done = todos.filter((todo) => todo.status === "done").length;
  const next = todos.find((todo) => todo.status === "running") ?? todos.find((todo) => todo.status !== "done");
  return leaf("todos", next?.status ?? "done", "todos", next?.text ?? "All done", `${done} of ${todos.length}`);
}

function workOf(s, now) {
  const age = (task) => f.length(f.between(task.started, task.ended ?? now));
  const sessions = (list, kind) =>
    list.toSorted((a, b) => (a.state === "idle") - (b.state === "idle")).map((each) => sessionLeaf(each, kind, now));
  const left = (call) => (call.wakes ? `wakes in ${f.length(f.between(now, call.wakes))}` : age(call));
  return [
    s.todos.length ? [todoLeaf(s.todos)] : [],
    s.running.map((call) =>
      leaf(call.started, s.state === "stale" ? "stale" : "running", call.tool, call.command || call.title, left(call)),
    ),
    sessions(s.subagents, "subagent"),
    s.workflows.map((w) => leaf(w.id, w.status, w.type, w.title, `${w.active} of ${w.total} active`, sessions(w.members, "subagent"))),
    sessions(s.advisors, "advisor"),
    s.background.map((task) => leaf(task.id, task.status, task.type, task.title, f.joined(task.status, age(task)))),
    s.cron.map((job) => leaf(job.id, job.status, "cron", job.title, f.joined(job.schedule, job.firings && f.count(job.firings, "firing")))),
  ].flat();
}

function entry(e) {
  const took = e.end ? f.between(e.at, e.end) : 0;
  return h(
    "li",
    { key: `${e.at} ${e.kind} ${e.session}`, "data-kind": e.failed ? "failed" : e.kind },
    h("time", f.when(e.at)),
    h("span.kind", { title: e.name }, e.kind === "tool" ? e.name : e.purpose || e.kind),
    h(
      "span.text",
      e.subagent && h("span.tag", e.subagent),
      e.failed && h("b.bad", "failed "),
      e.kind !== "tool" && !e.text ? h("span.aside", e.name) : e.text,
    ),
    h("span.aside", f.joined(e.cost_usd && f.dollars(e.cost_usd), took >= 0.1 && f.exactly(took))),
  );
}

function feedOf(a, entries) {
  const { id } = a.sessions[0];
  const conversation = h("a", { href: url("/session", { session: id }) }, "Conversation");
  return h(
    "div.feed",
    h("p.aside", f.joined(a.workspace, a.branch, a.host, `session ${id}`), copy(id, "the session's id"), conversation),
    entries && scroller(`Feed of ${a.name}`, entries.map(entry).reverse()),
  );
}

function agent(a, now, feeds, toggle) {
  const about = [a.role, a.cli, a.model, a.effort, a.tier].filter((part) => !a.name.includes(part));
  const context = a.context_window && `${Math.floor((100 * a.context_left) / a.context_window)}% context left`;
  const since = a.since && f.length(f.between(a.since, now));
  return h(
    "li.agent",
    { key: a.name, "data-state": a.state },
    h(
      "button.row",
      { type: "button", "aria-expanded": feeds.has(a.name), onclick: () => toggle(a.name) },
      h("span.clip", h("b.name", a.name), h("span.aside", f.joined(...about, context))),
      h("span.since", state(a.state, a.exit_code), h("span.aside", since)),
      h("span.doing.clip", doing(a)),
      h("span.aside.spent", f.joined(f.count(a.turns, "turn"), f.cost(a))),
    ),
    branches(a.sessions.length > 1 ? a.sessions.map((s) => sessionLeaf(s, "session", now)) : workOf(a.sessions[0], now)),
    feeds.has(a.name) && feedOf(a, feeds.get(a.name)),
  );
}

/** Feeds has the entries of each agent whose row is open. */
export function tree({ agents, at }, feeds, toggle) {
  const now = at ?? Date.now();
  const sorted = agents.toSorted((a, b) => urgency.indexOf(a.state) - urgency.indexOf(b.state));
  const counts = urgency.map((name) => [agents.filter((a) => a.state === name).length, name]);
  return card(
    "Agents",
    f.joined(...counts.map((pair) => pair[0] && pair.join(" "))),
    agents.length
      ? h(
          "ul.agents",
          sorted.map((a) => agent(a, now, feeds, toggle)),
        )
      : nothing("No agent has started."),
  );
}
