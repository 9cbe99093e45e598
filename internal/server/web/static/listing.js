// @ts-check
// What the views with filters share: loading, a refusal in place of the answer, and showing more.

import { h } from "./dom.js";
import { Filters } from "./filters.js";
import { address, follow, remember } from "./live.js";

/**
 * An answer of the server that follows the store and the filters.
 * @template Answer
 */
export class Listing {
  /** @type {Answer | undefined} */
  answer;
  /** Why there is no answer, or "". */
  refusal = "";
  #pageLength;

  /**
   * @param {object} view
   * @param {import("./filters.js").Menu[]} view.menus
   * @param {(chosen: Record<string, string>, limit: number) => Promise<Answer | undefined>} view.load
   * @param {() => void} view.show
   * @param {number} [view.pageLength]
   */
  constructor({ menus, load, show, pageLength = 100 }) {
    this.#pageLength = pageLength;
    const refilter = () => {
      remember({ rows: "" });
      show();
      this.reload();
    };
    this.filters = new Filters(menus, refilter, show);
    const refresh = async () => {
      await this.#load(load);
      show();
    };
    this.reload = follow(refresh, { rest: 3, every: 15000 });
  }

  /** @param {(chosen: Record<string, string>, limit: number) => Promise<Answer | undefined>} load */
  async #load(load) {
    try {
      const { fault, chosen } = this.filters;
      this.answer = fault ? undefined : await load(chosen, this.#limit);
      this.refusal = fault;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.answer = undefined;
      this.refusal = error.message;
    }
  }

  get #limit() {
    return Math.max(Math.floor(Number(address.get("rows"))) || 0, this.#pageLength);
  }

  /** What stands in for the answer, if the request was refused. */
  refusalView() {
    return this.refusal && refusal(this.refusal);
  }

  /** A button that lengthens the list. That is loaded again from its start, since new work goes to the top. */
  moreButton() {
    const onclick = () => {
      remember({ rows: this.#limit + 5 * this.#pageLength });
      this.reload();
    };
    return h("button.more", { type: "button", onclick }, "Show more");
  }
}

/**
 * Whether the server found fault with a request, as opposed to failing.
 * @param {unknown} error
 * @returns {error is Error}
 */
export const isRefusal = (error) => error instanceof Error && "status" in error && (error.status === 400 || error.status === 404);

/** @param {string} reason */
export const refusal = (reason) => h("section.card", h("p.nothing.bad", { role: "alert" }, reason));
