// @ts-check
// Who is looking at the page, and what that person may read and do.

import { h } from "./dom.js";
import { follow, read } from "./live.js";

/** @typedef {{user: string, role: string}} Person The user is empty for the server's owner. */

/** @type {Person} */
export let you;

/** Sets you, trying until the server answers. The server enforces the role: the page only words its effects. */
export function identify() {
  return new Promise((done) => {
    follow(async () => {
      you ??= await read("/page/viewer", {});
      done(you);
    });
  });
}

export const mayControl = () => you.role === "admin";

/** @param {string | undefined} user */
export const readsTextOf = (user) => you.role === "admin" || user === you.user;

/** What stands in a list for a title that is withheld. */
export const withheld = "text is private";

/** @param {string} subject Such as "This session is first's." */
export const privacyNote = (subject) => h("p.private", `${subject} Only its owner and admins read its text.`);

/**
 * Says why some of a status has no text, if that is so.
 * @param {{user?: string}[]} agents
 */
export function privacyNoteOn(agents) {
  const owners = new Set(agents.map((agent) => agent.user));
  const others = [...owners].filter((user) => !readsTextOf(user));
  if (!others.length) return null;
  const whose = others.length === 1 && others[0] ? `${others[0]}'s` : "other people's";
  return privacyNote(`${others.length < owners.size ? "Some of this" : "This"} work is ${whose}.`);
}
