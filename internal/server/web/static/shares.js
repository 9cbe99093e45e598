// @ts-check
// A team's cost over a period, by user, project, pull request and label.

import { measures } from "./chart.js";
import { h } from "./dom.js";
import { periods, tz } from "./filters.js";
import * as f from "./format.js";
import { address, read, url } from "./live.js";
import { card, choice, nothing } from "./parts.js";
import { ranking, titleOf } from "./ranking.js";

/** @typedef {Record<string, {rows: import("./ranking.js").Row[], totals: import("./budgets.js").Spender["today"]}>} Shares By dimension. */

const named = ["user", "project", "pr"];

/** The first day of the period in the URL, or "" for all time. */
function firstDay() {
  const start = address.get("start") ?? periods().find(([, label]) => label === "7 days")?.[0];
  return start === "all" ? "" : (start ?? "");
}

const labelKey = () => (address.get("label") ?? "").replace(/[\s,]/g, "");

/** @returns {Promise<Shares>} */
export async function loadShares() {
  const dimensions = labelKey() ? [...named, `label.${labelKey()}`] : named;
  const answers = dimensions.map(async (by) => [by, await read("/api/v1/cost", { by, start: firstDay(), tz, limit: "0" })]);
  return Object.fromEntries(await Promise.all(answers));
}

/**
 * @param {string} by
 * @param {Shares} shares
 */
function bars(by, shares) {
  const rows = shares[by]?.rows;
  if (!rows?.length) return nothing(rows ? "Nothing was spent." : "Loading…");
  return [
    ranking(by, rows, measures.cost, () => "var(--series-0)"),
    h("p.rest", h("a", { href: url("/cost", { by, start: firstDay() }) }, `${f.count(rows.length, "row")} in Cost`)),
  ];
}

/**
 * @param {Shares} shares
 * @param {(values: Record<string, string>) => void} change
 */
export function sharesView(shares, change) {
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => change({ label: target.value.trim() });
  const key = h("input", { name: "label", "aria-label": "The label's key", placeholder: "Key, such as team", value: labelKey(), onchange });
  return [
    h(
      "header.heading",
      h("h2.part", "Where the money went", shares.user && h("span.aside", `${f.cost(shares.user.totals)} in all`)),
      choice("Period", periods(), firstDay(), (/** @type {string} */ start) => change({ start: start || "all" })),
    ),
    h(
      "div.abreast",
      named.map((by) => card(`By ${titleOf(by)}`, "", bars(by, shares))),
      card("By label", key, labelKey() ? bars(`label.${labelKey()}`, shares) : nothing("Type a label's key to divide the cost by it.")),
    ),
  ];
}
