// Cost: all history, by day, model, agent, project and any other dimension.

import { columns, legend, measures, palette } from "./chart.js";
import { h, render } from "./dom.js";
import { tz } from "./filters.js";
import * as f from "./format.js";
import { Listing } from "./listing.js";
import { address, read, remember, url } from "./live.js";
import { card, choice, command, figure, measureChoice, nothing, table, warnings, welcome } from "./parts.js";
import { dearestFirst, keysOf, mostBars, nameOf, ranking, titleOf } from "./ranking.js";
import { sessionUrl } from "./users.js";

const ranked = ["model", "agent", "project", "workspace"];
const common = ["day", ...ranked];
const others = ["user", "checkout", "branch", "pr", "ticket", "cli", "host", "session", "run", "hour", "week", "month", "label"];
const times = ["hour", "day", "week", "month"];
const mostColumns = 400;

// Two users may have sessions of one id.
const keysToAsk = (by) => (by === "session" ? ["session", "user"] : keysOf(by));

// The days from the first with spending to the last, and at least a week. A gap of more than a week is one null.
function calendar(worked) {
  const later = (day, days) => f.date(Date.parse(`${day}T12:00`) + days * 86400e3);
  const list = [];
  for (const day of worked) {
    if (list.length && later(list.at(-1), 8) < day) list.push(null);
    else while (list.length && later(list.at(-1), 1) < day) list.push(later(list.at(-1), 1));
    list.push(day);
  }
  while (list.length < 7) list.unshift(later(list[0], -1));
  return list;
}

function daily(stack, rows, measure, names) {
  const worked = Map.groupBy(rows, (row) => row.day);
  const days = calendar(worked.keys());
  const list = days.slice(-mostColumns).map((day) => {
    const parts = (worked.get(day) ?? []).map((row) => [nameOf(row, stack), measure.of(row)]);
    return { label: day && f.day(`${day}T12:00`), parts: parts.sort(([a], [b]) => names.indexOf(a) - names.indexOf(b)) };
  });
  const colourOf = palette(names);
  const shown = names.length > mostBars ? [...names.slice(0, mostBars), `${names.length - mostBars} more`] : names;
  const note = f.joined(
    days.includes(null) && "a dashed line skips over a week",
    days.length > mostColumns && `the last ${mostColumns} days`,
  );
  return card(`By day and ${titleOf(stack)}`, note, columns(list, measure, colourOf, `Each day, by ${stack}`), legend(shown, colourOf));
}

function rankingCard(by, rows, measure, colourOf) {
  return card(`By ${by}`, rows.length > mostBars && `top ${mostBars} of ${f.whole(rows.length)}`, ranking(by, rows, measure, colourOf));
}

function linkOf(row, by) {
  if (by === "session") return sessionUrl(row.session, { user: row.user });
  return by === "run" && url("/run", { run: row.run });
}

function breakdown(by, rows, measure) {
  const kind = (name) => [f.words(name), (row) => f.whole(row.tokens[name]), "n wide"];
  const name = (row) => (row[by] && linkOf(row, by) ? h("a", { href: linkOf(row, by) }, nameOf(row, by)) : nameOf(row, by));
  return table(
    [
      [titleOf(by), name],
      ["requests", (row) => f.whole(row.requests), "n"],
      ...["input", "cache_read", "cache_write", "output"].map(kind),
      ["cached", (row) => f.percent(row.cache_hit_rate), "n wide"],
      ["cost", f.cost, "n"],
    ],
    times.includes(by) ? rows.toReversed() : dearestFirst(rows, measure),
    (row) => ({ key: nameOf(row, by) }),
  );
}

/**
 * What a total leaves out, if anything.
 * @param {{unpriced_tokens: number, cost_is_floor: boolean}} total
 * @returns {string}
 */
function coverage(total) {
  if (total.unpriced_tokens) return `leaves out ${f.short(total.unpriced_tokens)} tokens`;
  return total.cost_is_floor ? "leaves out what could not be read, or is unsent" : "every request is priced";
}

function totals({ totals: t, rows: days }) {
  return h(
    "dl.figures",
    figure("Cost", f.cost(t), coverage(t)),
    figure("A day", f.cost({ ...t, cost_usd: t.cost_usd / days.length }), `over ${f.count(days.length, "day")} of work`),
    figure("Tokens", f.short(f.tokens(t)), `${f.short(t.tokens.output)} of output`),
    figure("Cached", f.percent(t.cache_hit_rate), "of what models read"),
    figure("Requests", f.whole(t.requests), t.failed_requests ? `${f.count(t.failed_requests, "failed attempt")}` : "no failed attempts"),
  );
}

// The dimension in the URL. A label has no rows of its own until its key is typed.
function chosen() {
  const by = address.get("by") ?? "";
  return [...common, ...others].includes(by) || /^label\.[^\s,]+$/.test(by) ? by : "model";
}

function dimensionChoice(choose) {
  const [by, key] = chosen().startsWith("label") ? ["label", chosen().slice("label.".length)] : [chosen()];
  const menu = { name: "by", "aria-label": "Divide by something else", value: others.includes(by) ? by : "" };
  const options = others.map((value) => h("option", { value }, titleOf(value)));
  const typed = ({ target }) => choose(["label", target.value.replace(/[\s,]/g, "")].filter(Boolean).join("."));
  return [
    choice(
      "Divide by",
      common.map((each) => [each, each]),
      by,
      choose,
    ),
    h("select", { ...menu, onchange: ({ target }) => choose(target.value) }, h("option", { value: "" }, "More…"), options),
    by === "label" &&
      h("input", { name: "label", "aria-label": "The label's key", placeholder: "Key, such as team", value: key, onchange: typed }),
  ];
}

async function load(selection) {
  const by = chosen() === "label" ? "model" : chosen();
  const stack = times.includes(by) ? "model" : by;
  const readAll = (keys) => read("/api/v1/cost", { ...selection, by: keys.join(), tz, limit: "0" }); // The charts rank and stack every row.
  const dimensions = [...new Set([...common, "user", by])];
  const [stacked, ...answers] = await Promise.all([["day", ...keysToAsk(stack)], ...dimensions.map(keysToAsk)].map(readAll));
  return { by, stack, stacked, costs: Object.fromEntries(dimensions.map((each, i) => [each, answers[i]])) };
}

export function start(main) {
  document.title = "Cost · hmz";
  const listing = new Listing({ menus: ["user", "project", "workspace", "branch", "agent"], load, show });
  const choose = (name) => (value) => {
    remember({ [name]: value });
    show();
    listing.reload();
  };

  function spending({ by, stack, stacked, costs }, measure) {
    if (!costs.day.rows.length) return h("section.card", nothing("Nothing was spent within these filters."));
    const names = dearestFirst(costs[stack].rows, measure).map((row) => nameOf(row, stack));
    const hasUsers = costs.user.rows.some((row) => row.user);
    const coloursOf = (each) => (each === stack ? palette(names) : () => "var(--faint)");
    return [
      totals(costs.day),
      daily(stack, stacked.rows, measure, names),
      h(
        "div.abreast",
        [...(hasUsers ? ["user"] : []), ...ranked].map((each) => rankingCard(each, costs[each].rows, measure, coloursOf(each))),
      ),
      card("Table", dimensionChoice(choose("by")), breakdown(by, costs[by].rows, measure)),
      command(listing.filters.command(`hmz cost --by ${f.quoted(keysOf(by).join())}`)),
    ];
  }

  function show() {
    const { answer, refusal, filters } = listing;
    if (!answer && !refusal) return;
    if (answer && !answer.costs.day.rows.length && !filters.isNarrowed) return render(main, welcome());
    const unit = address.get("measure") === "tokens" ? "tokens" : "cost";
    render(
      main,
      h("header.heading", h("h1", "Cost"), measureChoice(unit, choose("measure"))),
      filters.view(),
      listing.refusalView(),
      answer && [spending(answer, measures[unit]), warnings(answer.costs[answer.by])],
    );
  }
}
