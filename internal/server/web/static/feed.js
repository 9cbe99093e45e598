// @ts-check
// The feed of an open row: the latest things that its agent did, and that were done to it.

import { h } from "./dom.js";
import * as f from "./format.js";
import { copy, scroller } from "./parts.js";
import { sessionUrl } from "./users.js";
import { readsTextOf, withheld } from "./viewer.js";

/**
 * This is as in the answer of /api/v1/feed.
 * @typedef {{at: string, end?: string, kind: string, session: string, subagent?: string, name?: string, purpose?: string,
 *   text: string, failed?: boolean, cost_usd?: number}} Entry
 */

/** @param {Entry} e */
const isAction = (e) => e.kind === "event" && (e.name === "hmz send" || e.name === "hmz stop");

/**
 * @param {Entry} e
 * @param {boolean} isPrivate
 */
function entry(e, isPrivate) {
  const took = e.end ? f.between(e.at, e.end) : 0;
  const kind = isAction(e) ? e.name : e.kind;
  return h(
    "li",
    { key: `${e.at} ${e.kind} ${e.session}`, "data-kind": e.failed ? "failed" : kind },
    h("time", f.when(e.at)),
    h("span.kind", { title: e.name }, e.kind === "tool" ? e.name : e.purpose || kind),
    h(
      "span.text",
      e.subagent && h("span.tag", e.subagent),
      e.failed && h("b.bad", "failed "),
      e.kind !== "tool" && !e.text ? h("span.aside", e.name) : e.text,
      isPrivate && !e.text && (e.kind === "tool" || !e.name) && h("span.aside", withheld),
    ),
    h("span.aside", f.joined(e.cost_usd && f.dollars(e.cost_usd), took >= 0.1 && f.exactly(took))),
  );
}

/**
 * @param {import("./agents.js").Agent & {workspace?: string, host?: string}} agent
 * @param {Entry[] | null} entries Null until they are loaded.
 */
export function feedOf(agent, entries) {
  const { id } = agent.sessions[0];
  const conversation = h("a", { href: sessionUrl(id, { user: agent.user }) }, "Conversation");
  return h(
    "div.feed",
    h("p.aside", f.joined(agent.workspace, agent.host, `session ${id}`), copy(id, "the session's id"), conversation),
    entries && scroller(`Feed of ${agent.name}`, entries.map((e) => entry(e, !readsTextOf(agent.user))).reverse()),
  );
}
