// @ts-check
// The people of a team: what each is doing, has spent, and has sent.

import { budgetView, isOverBudget, spent } from "./budgets.js";
import { h } from "./dom.js";
import * as f from "./format.js";
import { address, url } from "./live.js";
import { card, choice, nothing, state } from "./parts.js";
import { you } from "./viewer.js";

/**
 * These are as in schemas/json/team.json.
 * @typedef {{host: string, version: string, state: string, last_contact: string, unsent_sessions: number}} Laptop
 * @typedef {import("./budgets.js").Spender & {roles: string[], working: number, waiting: number, laptops: Laptop[]}} User
 */

const mostPeople = 20;

/** @param {Laptop} laptop */
export const isLate = (laptop) => laptop.state !== "current";

/** @type {Record<string, {label: string, has: (user: User) => boolean}>} By the parameter only. */
const groups = {
  "": { label: "All", has: () => true },
  active: { label: "At work", has: (user) => user.working + user.waiting > 0 },
  over: { label: "Over budget", has: isOverBudget },
  late: { label: "Laptop late", has: (user) => user.laptops.some(isLate) },
};

/** @param {User} user */
const urgencyOf = (user) => (user.waiting > 0 ? 2 : Number(isOverBudget(user) || user.laptops.some(isLate)));

/** @type {(a: User, b: User) => number} */
const urgentFirst = (a, b) => urgencyOf(b) - urgencyOf(a) || spent(b) - spent(a) || b.working - a.working;

/** @param {Laptop} laptop */
function laptopView({ host, version, state: standing, last_contact: contact, unsent_sessions: unsent }) {
  const age = `last contact ${f.length(f.between(contact, Date.now()))} ago`;
  return h(
    "div.laptop",
    { title: f.joined(version && `hmz ${version}`, `last contact ${f.moment(contact)}`) },
    state(standing),
    h("span", host),
    h("span.aside", f.joined(age, unsent && `${f.count(unsent, "session")} unsent`)),
  );
}

/** @param {User} user */
function activity({ name, waiting, working }) {
  /** @type {(kind: string, count: number) => unknown} */
  const link = (kind, count) =>
    count > 0 && h("a.state", { href: url("/", { user: name }), "data-state": kind }, `${f.whole(count)} ${kind}`);
  return h("div.activity", link("waiting", waiting), link("working", working));
}

/** @param {User} user */
function personView(user) {
  const { name, roles, laptops } = user;
  const who = name ? h("a", { href: url("/sessions", { user: name }) }, name) : h("span", "no user");
  const role = name ? roles.join(", ") || "no token" : "the server's own token";
  return h(
    "li.person",
    { key: name },
    h("div.identity", who, h("span.aside", f.joined(role, name && name === you.user && "you"))),
    activity(user),
    h("div.laptops", laptops.map(laptopView)),
    budgetView(user, name !== "" && url("/cost", { user: name, start: f.date(Date.now()) })),
  );
}

/**
 * Those who need attention come first, so that a long list can be cut short.
 * @param {User[]} users
 * @param {(values: Record<string, string>) => void} change
 */
export function people(users, change) {
  const only = Object.keys(groups).find((key) => key === address.get("only")) ?? "";
  const typed = address.get("find") ?? "";
  const found = users.filter((user) => groups[only].has(user) && user.name.toLowerCase().includes(typed.trim().toLowerCase()));
  const shown = found.toSorted(urgentFirst).slice(0, address.has("everyone") ? Infinity : mostPeople);
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => change({ find: target.value });
  const options = Object.entries(groups).map(([key, { label }]) => [key, label]);
  const showAll = h("button.link", { type: "button", onclick: () => change({ everyone: "1" }) }, `Show all ${f.whole(found.length)}`);
  return card(
    "People",
    [
      h("input", { type: "search", name: "find", placeholder: "Find a person", "aria-label": "Find a person", value: typed, oninput }),
      choice("Show", options, only, (/** @type {string} */ key) => change({ only: key })),
    ],
    shown.length > 0 &&
      h(
        "div.person.captions",
        { "aria-hidden": true },
        ["Person", "Now", "Laptops", "Today"].map((text) => h("span", text)),
      ),
    shown.length ? h("ul", shown.map(personView)) : nothing("Nobody passes these filters."),
    shown.length < found.length && h("p.rest", showAll),
  );
}
