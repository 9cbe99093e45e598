// @ts-check
// The filters above a list, which are kept in the URL.

import { h } from "./dom.js";
import * as f from "./format.js";
import { address, follow, read, remember } from "./live.js";
import { choice, menu } from "./parts.js";
import { enrolled, userMenu } from "./users.js";

/** @typedef {"user" | "project" | "workspace" | "branch" | "agent" | "cli"} Menu */

export const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {number} days */
const daysAgo = (days) => f.date(new Date().setDate(new Date().getDate() - days));

/** The usual periods, each as its first day and its name. */
export const periods = () => [
  ["", "All time"],
  [daysAgo(29), "30 days"],
  [daysAgo(6), "7 days"],
  [daysAgo(0), "Today"],
];

/**
 * The day in a date field, "" if the field is blank, and null while it is being typed.
 * On the way to 08 a day is 0, which is no date, and on the way to 2026 a year is 2.
 * @param {HTMLInputElement} input
 */
const typedDay = (input) => (input.validity.badInput || input.value.startsWith("0") ? null : input.value);

export class Filters {
  /** @type {Map<Menu, Set<string>>} */
  #options;
  #changed;

  /**
   * @param {Menu[]} menus
   * @param {() => void} changed Called when the reader has changed a filter.
   * @param {() => void} show Called when the menus have new options.
   */
  constructor(menus, changed, show) {
    this.#options = new Map(menus.map((name) => [name, new Set()]));
    this.#changed = changed;
    const load = async () => {
      await this.#loadOptions();
      show();
    };
    follow(load, { rest: 20, every: 60000 });
  }

  // The options are those of all history, whatever is chosen. Only the runs name work that made no request.
  async #loadOptions() {
    const [{ rows }, { unfiltered }, users] = await Promise.all([
      read("/api/v1/cost", { by: [...this.#options.keys()].join(), limit: "0" }),
      read("/api/v1/runs", { filter: true, limit: 1 }),
      enrolled,
    ]);
    /** @type {Partial<Record<Menu, string[]>>} */
    const known = { user: users, workspace: unfiltered.workspaces, agent: unfiltered.agents };
    for (const [name, options] of this.#options) {
      for (const row of rows) options.add(row[name]);
      for (const value of known[name] ?? []) options.add(value);
    }
  }

  /** The filters that are set, as parameters of the API. */
  get chosen() {
    const names = [...this.#options.keys(), "start", "end"].filter((name) => address.has(name));
    return Object.fromEntries(names.map((name) => [name, address.get(name) ?? ""]));
  }

  get isNarrowed() {
    return Object.keys(this.chosen).length > 0;
  }

  /** Why nothing can pass, or "". */
  get fault() {
    const { start, end } = this.chosen;
    return Date.parse(start) > Date.parse(end) ? "The first day is after the last day." : "";
  }

  /**
   * A command with these filters.
   * @param {string} start Such as "hmz tools".
   * @param {string[]} [own] The view's own parameters that are flags too.
   * @param {string[]} [operands]
   */
  command(start, own = [], operands = []) {
    const { workspace, ...narrowing } = this.chosen;
    const names = [...own.filter((name) => address.has(name)), ...Object.keys(narrowing)];
    const flags = names.map((name) => `--${name}=${f.quoted(address.get(name))}`);
    return f.commandLine(start, flags, [...operands, workspace]);
  }

  /** @param {Record<string, string>} values */
  change = (values) => {
    remember(values);
    this.#changed();
  };

  /**
   * A menu of one parameter.
   * @param {string} name
   * @param {Iterable<string>} values
   */
  menu(name, values) {
    return menu(name, values, address.get(name) ?? "", this.change);
  }

  /**
   * A field for one parameter, which takes effect on Enter.
   * @param {string} name
   * @param {string} label
   */
  field(name, label) {
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) => this.change({ [name]: target.value.trim() });
    return h("input.typed-filter", { name, placeholder: label, "aria-label": label, value: address.get(name) ?? "", onchange });
  }

  /**
   * @param {string} name
   * @param {string} label
   */
  #day(name, label) {
    const value = address.get(name) ?? "";
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) => {
      const day = typedDay(target);
      if (day !== null && day !== (address.get(name) ?? "")) this.change({ [name]: day });
    };
    /** @param {{target: HTMLInputElement}} event */
    const onblur = ({ target }) => {
      if (typedDay(target) === null) target.value = address.get(name) ?? "";
    };
    // Erasing the last part of a date is no change to a browser, so keys are watched too.
    return h("input", { type: "date", name, "aria-label": label, max: "9999-12-31", value, onchange, onkeyup: onchange, onblur });
  }

  /** @param {unknown[]} own The view's own controls. */
  view(...own) {
    const period = address.has("end") ? null : (address.get("start") ?? "");
    return h(
      "div.filters",
      [...this.#options].map(([name, options]) => (name === "user" ? userMenu(options, this.change) : this.menu(name, options))),
      own,
      choice("Period", periods(), period, (/** @type {string} */ start) => this.change({ start, end: "" })),
      h("span.dates", this.#day("start", "First day"), "to", this.#day("end", "Last day")),
    );
  }
}
