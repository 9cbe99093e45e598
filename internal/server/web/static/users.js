// @ts-check
// The users of a team's server: naming them, and narrowing a view to one.

import { h } from "./dom.js";
import * as f from "./format.js";
import { address, read, url } from "./live.js";
import { menu } from "./parts.js";

/** @param {import("./people.js").User} user */
export const isEnrolled = (user) => user.roles.length + user.laptops.length > 0;

/**
 * The names of those who have a token or a laptop. It is read once for a page.
 * @type {Promise<string[]>}
 */
export const enrolled = read("/api/v1/team", {}).then(
  ({ users }) => users.filter(isEnrolled).map((/** @type {{name: string}} */ user) => user.name),
  () => [], // The view itself reports a server that is down.
);

/** @param {string | null | undefined} user */
export const userTag = (user) => user && h("span.tag.user", { title: `User ${user}` }, user);

/**
 * A link to a conversation. Two users may have sessions of one id, so it names the user: by default that of this view.
 * @param {string} session
 * @param {object} [parameters]
 */
export const sessionUrl = (session, parameters) => url("/session", { session, user: address.get("user"), ...parameters });

/**
 * A menu of the parameter user. It is nothing if there is nobody to choose.
 * @param {Iterable<string>} names
 * @param {(values: Record<string, string>) => void} change
 */
export function userMenu(names, change) {
  const user = address.get("user") ?? "";
  return [...names, user].some(Boolean) && menu("user", names, user, change);
}

/** The flag that narrows a command as this view is narrowed, or "". */
export const userFlag = () => (address.has("user") ? `--user=${f.quoted(address.get("user"))}` : "");
