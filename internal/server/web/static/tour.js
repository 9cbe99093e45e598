// @ts-check
// Steps through places on a timeline: the instances of a finding, or the legs of the critical path.

import { h } from "./dom.js";
import * as f from "./format.js";

/**
 * A slice, a stretch of time in Unix microseconds, or both.
 * @typedef {{session?: string, key?: string, start?: number, end?: number}} Place
 */

export class Tour {
  #index = 0;
  #name;
  #places;
  #visit;

  /**
   * @param {string} name
   * @param {Place[]} places
   * @param {(place: Place) => void} visit
   */
  constructor(name, places, visit) {
    this.#name = name;
    this.#places = places;
    this.#visit = visit;
  }

  /**
   * Visits the place some steps on. After the last comes the first.
   * @param {number} steps
   */
  step(steps) {
    this.#index = (this.#index + steps + this.#places.length) % this.#places.length;
    this.#visit(this.#places[this.#index]);
  }

  /**
   * Whether the reader is still on the tour, with a slice or none selected.
   * @param {Place | undefined} selected
   */
  isAt(selected) {
    const { session, key } = this.#places[this.#index];
    return selected?.key === key && (selected?.session ?? "") === (session ?? "");
  }

  view() {
    if (this.#places.length < 2) return null;
    return h(
      "div.tour",
      h("span.aside", { role: "status" }, `${this.#name}: ${f.whole(this.#index + 1)} of ${f.whole(this.#places.length)}`),
      h("button", { type: "button", "aria-label": "Previous", onclick: () => this.step(-1) }, "‹"),
      h("button", { type: "button", "aria-label": "Next", onclick: () => this.step(1) }, "›"),
    );
  }
}
