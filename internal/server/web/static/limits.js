// @ts-check
// Plan limits: how much of each window is used, and an estimate of who used it.

import { h } from "./dom.js";
import * as f from "./format.js";
import { card } from "./parts.js";
import { sessionUrl } from "./users.js";

/**
 * These are as in the answers of /api/v1/status and /api/v1/quota.
 * @typedef {{cli: string, account?: string, limit: string, model?: string, window_minutes: number, used_percent: number,
 *   resets_at: string | null, seen_at: string, full_at: string | null}} Level
 * @typedef {{id: string, user?: string, title: string, checkout: string, percent: number}} Share
 * @typedef {Level & {sessions: Share[], unselected_percent: number, unexplained_percent: number}} Quota
 */

const mostShares = 5;

/** @param {Level} level */
const keyOf = (level) => JSON.stringify([level.cli, level.account, level.limit, level.model, level.window_minutes]);

/** @param {Level} level */
const ownerOf = (level) => f.joined(...new Set([level.cli, level.account, level.model || level.limit]));

/** @param {number} minutes */
function windowName(minutes) {
  if (minutes % (24 * 60) === 0) return `${minutes / (24 * 60)}d`;
  return minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
}

/** @param {number} percent */
function colourOf(percent) {
  if (percent >= 90) return "var(--bad)";
  return percent >= 70 ? "var(--warn)" : "var(--series-0)";
}

/** @type {(selector: string, percent: number, ...who: unknown[]) => unknown} */
const shareLine = (selector, percent, ...who) => h(selector, h("span.clip", who), h("span.n", `${percent.toFixed(1)}%`));

/** @param {Share} share */
function sessionLine({ id, user, title, checkout, percent }) {
  const link = h("a", { href: sessionUrl(id, user ? { user } : {}), title }, title || "untitled");
  return shareLine("li", percent, link, checkout && h("span.aside", ` ${f.folder(checkout)}`));
}

/** @param {Quota} quota */
function shares({ sessions, unselected_percent: unselected, unexplained_percent: unexplained }) {
  const rest = sessions.slice(mostShares);
  return h(
    "div.shares",
    h("p.aside", "Who used it, estimated from costs"),
    h(
      "ul",
      sessions.slice(0, mostShares).map(sessionLine),
      rest.length > 0 && shareLine("li.aside", f.sum(rest.map((share) => share.percent)), f.count(rest.length, "more session")),
      unselected > 0 && shareLine("li.aside", unselected, "Sessions outside this view"),
    ),
    shareLine("p.aside.unexplained", unexplained, "Unexplained"),
  );
}

/**
 * @param {Level} level
 * @param {Quota | undefined} quota
 * @param {string | number} now
 */
function windowView(level, quota, now) {
  const percent = level.used_percent;
  const fullIn = level.full_at ? f.between(now, level.full_at) : 0;
  const resets = level.resets_at && `resets in ${f.length(f.between(now, level.resets_at))}`;
  return h(
    "li.limit",
    { key: keyOf(level) },
    h("p.level", h("span", h("b", ownerOf(level)), ` ${windowName(level.window_minutes)}`), h("b.n", `${Math.floor(percent)}%`)),
    h("div.bar", h("i", { "--share": Math.min(percent / 100, 1), "--colour": colourOf(percent) })),
    h("p.aside", f.joined(resets, `seen ${f.length(f.between(level.seen_at, now))} ago`)),
    fullIn > 0 && h("p.forecast", `Full in ${f.length(fullIn)} at this pace`),
    quota && shares(quota),
  );
}

/**
 * It is nothing if no CLI has told of a limit.
 * @param {{quotas: Level[], at?: string}} status
 * @param {Quota[]} estimates They are slower to load than the status.
 */
export function limits({ quotas: levels, at }, estimates) {
  const estimateOf = new Map(estimates.map((quota) => [keyOf(quota), quota]));
  const windows = levels.map((level) => windowView(level, estimateOf.get(keyOf(level)), at ?? Date.now()));
  return levels.length > 0 && card("Plan limits", "", h("ul", windows));
}
