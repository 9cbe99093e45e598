// @ts-check
// Today's cost against a day's budget, for a user or a project.

import { h } from "./dom.js";
import * as f from "./format.js";

/** @typedef {{name: string, today: {cost_usd: number | null, cost_is_floor: boolean}, budget_usd: number | null}} Spender */

/** @param {Spender} spender */
export const spent = ({ today }) => today.cost_usd ?? 0;

/** @param {Spender} spender */
const shareUsed = (spender) => (spender.budget_usd ? spent(spender) / spender.budget_usd : 0);

/** @param {Spender} spender */
export const isOverBudget = (spender) => shareUsed(spender) > 1;

/** @param {Spender} spender */
function colourOf(spender) {
  if (isOverBudget(spender)) return "var(--bad)";
  return shareUsed(spender) >= 0.8 ? "var(--warn)" : "var(--series-0)";
}

/**
 * @param {Spender} spender
 * @param {string | false} href Where its cost is broken down.
 */
export function budgetView(spender, href) {
  const { today, budget_usd: budget } = spender;
  const share = Math.min(shareUsed(spender), 1);
  return h(
    "div.budget",
    h(
      "div",
      isOverBudget(spender) && h("b.bad", "over budget "),
      h(href ? "a" : "span", { href }, f.cost(today)),
      budget && h("span.aside", ` of ${f.dollars(budget)}`),
    ),
    budget && h("div.bar", share > 0 && h("i", { "--share": share, "--colour": colourOf(spender) })),
  );
}
