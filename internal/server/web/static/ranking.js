// @ts-check
// The dearest rows of a cost, as bars.

import { bar } from "./chart.js";
import { h } from "./dom.js";
import * as f from "./format.js";

/**
 * @typedef {Record<string, any>} Row A row of /api/v1/cost, which has a field for each of its dimensions.
 * @typedef {{of: (row: any) => number, exact: (row: any) => string}} Measure
 */

export const mostBars = 7;

/** @param {string} by */
export const titleOf = (by) => ({ pr: "pull request", cli: "CLI" })[by] ?? by;

/**
 * Branches of one name in two projects are two.
 * @param {string} by
 */
export const keysOf = (by) => (by === "branch" ? ["project", "branch"] : [by]);

/** @type {(row: Row, by: string) => string} */
export const nameOf = (row, by) => f.joined(...keysOf(by).map((key) => row[key] || `no ${titleOf(key)}`), by === "session" && row.user);

/** @type {(rows: Row[], measure: Measure) => Row[]} */
export const dearestFirst = (rows, measure) => rows.toSorted((a, b) => measure.of(b) - measure.of(a));

/** @type {(by: string, rows: Row[]) => (name: string) => string} */
function shortenerOf(by, rows) {
  if (by === "pr") return (name) => name.replace(/^\w+:\/\/[^/]+\//, "");
  return ["project", "workspace"].includes(by) ? f.shortener(rows.map((row) => row[by])) : String;
}

/**
 * @param {string} by
 * @param {Row[]} rows
 * @param {Measure} measure
 * @param {(name: string) => string} colourOf
 */
export function ranking(by, rows, measure, colourOf) {
  const sorted = dearestFirst(rows, measure);
  const shorten = shortenerOf(by, rows);
  /** @param {Row} row */
  const item = (row) =>
    h(
      "li",
      { key: row[by], title: row[by] },
      h("span.clip", shorten(nameOf(row, by))),
      h("span.n", measure.exact(row)),
      bar([[colourOf(nameOf(row, by)), measure.of(row)]], measure.of(sorted[0])),
    );
  return h("ol.ranking", sorted.slice(0, mostBars).map(item));
}
