// The part of a timeline that is in sight, which is kept in the URL. Times are Unix microseconds.

import { address, remember } from "./live.js";

const closest = 2000; // The least time in sight.

export class Viewport {
  #zoomed; // Without it the whole run is in sight, however it grows.
  #whole;

  constructor(changed) {
    this.changed = changed;
    const [from, to] = ["from", "to"].map((name) => Number(address.get(name)));
    if (from > 0 && to - from >= closest && to < Number.MAX_SAFE_INTEGER) this.#zoomed = { from, to };
  }

  /** Sets the times of the whole run. */
  cover(first, last) {
    const margin = Math.max((last - first) / 100, closest);
    this.#whole = { from: first - margin, to: last + margin };
  }

  get span() {
    return this.#zoomed ?? this.#whole;
  }

  /** The time at a share of the width. */
  at(share) {
    const { from, to } = this.span;
    return from + share * (to - from);
  }

  look(start, length) {
    const whole = this.#whole;
    const from = Math.round(Math.max(Math.min(start, whole.to - length), whole.from));
    this.#zoomed = length < whole.to - whole.from ? { from, to: from + Math.round(length) } : undefined;
    remember({ from: this.#zoomed?.from, to: this.#zoomed?.to });
    this.changed();
  }

  /** Multiplies the time in sight. A moment keeps its place: the given one if it is in sight, else the middle. */
  zoom(factor, around) {
    const { from, to } = this.span;
    const fixed = around >= from && around <= to ? around : this.at(0.5);
    const length = Math.max((to - from) * factor, closest);
    this.look(fixed - ((fixed - from) * length) / (to - from), length);
  }

  pan(share) {
    this.look(this.at(share), this.span.to - this.span.from);
  }

  fit() {
    this.look(0, Infinity);
  }

  closeIn(start, end) {
    const length = Math.max((end - start) * 1.5, 50 * closest);
    this.look((start + end - length) / 2, length);
  }

  /** Pans, if need be, until something is in sight. */
  include(start, end) {
    const { from, to } = this.span;
    if (end < from || start > to) this.look(start - (to - from) / 3, to - from);
  }
}
