// Cost: all history, by day, model, agent and workspace.

import { bar, columns, legend, measures, palette } from "./chart.js";
import { h, render } from "./dom.js";
import * as f from "./format.js";
import { address, follow, read, remember } from "./live.js";
import { card, choice, command, figure, filters, measureChoice, nothing, table, warnings, welcome } from "./parts.js";

const dimensions = ["day", "model", "agent", "workspace"];
const narrowing = ["workspace", "agent", "start", "end"];
const [mostColumns, mostBars] = [400, 7];
const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
const nameOf = (row, by) => row[by] || `no ${by}`;
const dearestFirst = (rows, measure) => rows.toSorted((a, b) => measure.of(b) - measure.of(a));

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

function daily({ by: [, stack], rows }, measure, names) {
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
  return card(`By day and ${stack}`, note, columns(list, measure, colourOf, `Each day, by ${stack}`), legend(shown, colourOf));
}

function ranking(by, rows, measure, colourOf) {
  const sorted = dearestFirst(rows, measure);
  const item = (row) =>
    h(
      "li",
      { key: row[by], title: row[by] },
      h("span.clip", by === "workspace" ? f.folder(nameOf(row, by)) : nameOf(row, by)),
      h("span.n", measure.exact(row)),
      bar([[colourOf(nameOf(row, by)), measure.of(row)]], measure.of(sorted[0])),
    );
  return card(
    `By ${by}`,
    rows.length > mostBars && `top ${mostBars} of ${f.whole(rows.length)}`,
    h("ol.ranking", sorted.slice(0, mostBars).map(item)),
  );
}

function breakdown(by, rows, measure) {
  const kind = (name) => [f.words(name), (row) => f.whole(row.tokens[name]), "n wide"];
  return table(
    [
      [by, (row) => nameOf(row, by)],
      ["requests", (row) => f.whole(row.requests), "n"],
      ...["input", "cache_read", "cache_write", "output"].map(kind),
      ["cached", (row) => f.percent(row.cache_hit_rate), "n wide"],
      ["cost", f.cost, "n"],
    ],
    by === "day" ? rows.toReversed() : dearestFirst(rows, measure),
    (row) => ({ key: row[by] }),
  );
}

/**
 * What a total leaves out, if anything.
 * @param {{unpriced_tokens: number, cost_is_floor: boolean}} total
 * @returns {string}
 */
function coverage(total) {
  if (total.unpriced_tokens) return `leaves out ${f.short(total.unpriced_tokens)} tokens`;
  return total.cost_is_floor ? "leaves out what could not be read" : "every request is priced";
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

function asCommand(by) {
  const flags = narrowing.slice(1).flatMap((name) => (address.has(name) ? [`--${name}=${f.quoted(address.get(name))}`] : []));
  return ["hmz cost --by", by, ...flags, ...address.getAll("workspace").map(f.quoted)].join(" ");
}

export function start(main) {
  document.title = "Cost · hmz";
  const seen = { workspace: new Set(), agent: new Set() };
  const chosen = () => dimensions.find((by) => by === address.get("by")) ?? "model";
  let costs;
  function show() {
    if (!costs.day.rows.length && !narrowing.some((name) => address.has(name))) return render(main, welcome());
    const unit = address.get("measure") === "tokens" ? "tokens" : "cost";
    const [by, measure, stack] = [chosen(), measures[unit], costs.stacked.by[1]];
    const names = dearestFirst(costs[stack].rows, measure).map((row) => nameOf(row, stack));
    const choose = (name) => (value) => {
      remember({ [name]: value });
      show();
      reload();
    };
    const coloursOf = (each) => (each === stack ? palette(names) : () => "var(--faint)");
    render(
      main,
      h("header.heading", h("h1", "Cost"), measureChoice(unit, choose("measure"))),
      filters(seen, reload),
      costs.day.rows.length
        ? [
            totals(costs.day),
            daily(costs.stacked, measure, names),
            h(
              "div.abreast",
              dimensions.slice(1).map((each) => ranking(each, costs[each].rows, measure, coloursOf(each))),
            ),
            card(
              "Table",
              choice(
                "Divide by",
                dimensions.map((each) => [each, each]),
                by,
                choose("by"),
              ),
              breakdown(by, costs[by].rows, measure),
            ),
            command(asCommand(by)),
          ]
        : h("section.card", nothing("Nothing was spent within these filters.")),
      warnings(costs.day),
    );
  }
  async function load() {
    const selection = Object.fromEntries(narrowing.map((name) => [name, address.get(name)]));
    const lists = [...dimensions, `day,${chosen() === "day" ? "model" : chosen()}`];
    const readAll = (by) => read("/api/v1/cost", { ...selection, by, tz, limit: "0" }); // The charts rank and stack every row.
    const [day, model, agent, workspace, stacked] = await Promise.all(lists.map(readAll));
    costs = { day, model, agent, workspace, stacked };
    for (const [by, values] of Object.entries(seen)) for (const row of costs[by].rows) values.add(row[by]);
    show();
  }
  const reload = follow(load, { rest: 2, every: 60000 });
}
