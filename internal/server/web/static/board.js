// A status as the page shows it, for the present or for a moment of a run.

import { lineActions } from "./actions.js";
import { feedSelection, withOpenRowsInPlace } from "./agents.js";
import { columns, measures, palette, swatch } from "./chart.js";
import { h } from "./dom.js";
import * as f from "./format.js";
import { graph } from "./graph.js";
import { limits } from "./limits.js";
import { address, changes, follow, read, remember } from "./live.js";
import { card, figure, measureChoice, nothing, scroller, table } from "./parts.js";
import { tree } from "./tree.js";

export function figures({ totals: t, started, last_seen: last, at }) {
  return h(
    at ? "dl.figures.past" : "dl.figures",
    figure(
      at ? `Cost at ${f.when(at)}` : "Cost",
      f.cost(t),
      t.usd_per_second ? `${f.dollars(t.usd_per_second * 3600)} an hour` : f.count(t.requests, "request"),
    ),
    figure(
      "Tokens",
      f.short(f.tokens(t)),
      f.joined(t.tokens_per_second && `${f.short(t.tokens_per_second)}/s`, `${f.percent(t.cache_hit_rate)} cached`),
    ),
    figure("Turns", f.whole(t.turns), f.joined(f.count(t.sessions, "session"), t.subagents && f.count(t.subagents, "subagent"))),
    figure("Tool calls", f.whole(t.tool_calls), `${t.tool_errors ? f.whole(t.tool_errors) : "none"} failed`),
    figure("Time", started ? f.length(f.between(started, last)) : "0s", started && `from ${f.moment(started)}`),
  );
}

/** Alerts and findings, in a box that keeps many from pushing the rest out of sight. Show is called with one of them. */
export function notices(list, show) {
  const notice = (each) =>
    h(
      "li.notice",
      h("b", f.words(each.kind)),
      h("span.text", each.text),
      each.since && [h("time", f.when(each.since)), show && h("button.link", { type: "button", onclick: () => show(each) }, "Show")],
    );
  return list.length > 0 && h("ul.notices.scroll", { "aria-label": "Alerts" }, list.map(notice));
}

function spendingChart({ start, step_seconds: step, models }, measure, colourOf) {
  const series = Object.entries(models).map(([name, m]) => [name, measure === "cost" ? m.cost_usd : m.tokens]);
  if (!series.length) return null;
  const label = (time) => (step >= 1800 ? f.moment(time) : f.clock(time).slice(0, step < 60 ? 8 : 5));
  const list = series[0][1].map((_, i) => ({
    label: label(Date.parse(start) + i * step * 1000),
    parts: series.map(([name, values]) => [name, values[i]]),
  }));
  return columns(list, measures[measure], colourOf, `The ${measure} of each model over time`);
}

function comms({ comms: messages, total_comms: total }) {
  const message = (m) =>
    h(
      "li",
      { key: `${m.at} ${m.from} ${m.to}` },
      h("time", f.when(m.at)),
      h("span.text", h("b.route", `${m.from} → ${m.to || "all"}`), m.text, m.error && h("span.bad", ` Not delivered: ${m.error}`)),
    );
  const list = messages.length ? scroller("Messages", messages.map(message).reverse()) : nothing("No messages between agents.");
  const count =
    total > messages.length
      ? `the latest ${f.whole(messages.length)} of ${f.count(total, "message")}`
      : f.count(messages.length, "message");
  return card("Comms", messages.length > 0 && count, list);
}

function stats({ stats: { total, failing, purposes } }) {
  if (!total) return card("Stats", "", nothing("No side requests, such as titles or suggestions."));
  const outcomes = ["accepted", "kept", "refused", "skipped", "failed"].filter((name) => purposes.some((p) => p[name]));
  const reasons = (p) => f.joined(...Object.entries(p.details).map(([detail, n]) => `${detail} ×${f.whole(n)}`));
  const why = (p) => p.failing && h("p.why", { key: p.purpose }, h("b.bad", `${p.purpose} is failing`), reasons(p));
  return card(
    "Stats",
    [f.count(total, "side request"), failing > 0 && h("b.bad", `${failing} failing`)],
    table(
      [["purpose", (p) => h("div.clip", p.purpose), "whole"], ...outcomes.map((name) => [name, (p) => f.whole(p[name]), "n"])],
      purposes.toSorted((a, b) => b.failing - a.failing),
      (p) => ({ key: p.purpose, class: p.failing && "failing", title: f.joined(p.purpose, reasons(p)) }),
    ),
    purposes.map(why),
  );
}

/** Follows the feeds, the chart and the plan limits of a selection, and calls show when they change. */
export class Board {
  #feeds = new Map(
    address
      .get("open")
      ?.split("\n")
      .map((key) => [key, null]),
  );
  #status; // As last shown, with its rows in their order.
  #spending;
  #quotas = [];
  #selection;
  #redraw;
  #modelNames = new Set(); // As first seen, so that each keeps its colour.
  #show;
  #loadFeeds;

  /** Selection returns the parameters, and version anything that changes when the work does. */
  constructor(selection, version, show) {
    this.#show = show;
    this.#selection = selection;
    const loaded = new Map();
    const fresh = async (slot, path, parameters, take, extraVersion) => {
      const stamp = JSON.stringify([parameters, version(), extraVersion]);
      if (!version() || loaded.get(slot) === stamp) return;
      take(await read(path, parameters));
      loaded.set(slot, stamp);
      show();
    };
    this.#loadFeeds = follow(async () => {
      for (const agent of this.#status?.agents.filter(({ key }) => this.isOpen(key)) ?? []) {
        const slot = `feed ${agent.key}`;
        const take = (feed) => this.isOpen(agent.key) && this.#feeds.set(agent.key, feed.entries);
        if (!this.#feeds.get(agent.key)) loaded.delete(slot);
        await fresh(slot, "/api/v1/feed", feedSelection(agent, selection()), take);
      }
    });
    const loadSpending = follow(() => fresh("spending", "/page/spending", selection(), (spending) => (this.#spending = spending)), {
      rest: 4,
    });
    const loadQuotas = follow(
      async () => {
        const levels = this.#status?.quotas.map((level) => level.used_percent);
        if (levels?.length) await fresh("quotas", "/api/v1/quota", selection(), ({ quotas }) => (this.#quotas = quotas), levels);
      },
      { rest: 30 },
    );
    /** Loads what goes with the status that was last shown. */
    this.refresh = () => {
      this.#loadFeeds();
      loadSpending();
      loadQuotas();
    };
  }

  isOpen = (key) => this.#feeds.has(key);

  #toggle = (key) => {
    if (!this.#feeds.delete(key)) this.#feeds.set(key, null);
    remember({ open: [...this.#feeds.keys()].join("\n") });
    this.#loadFeeds();
    this.#show();
  };

  #redrawSoon = () => {
    clearTimeout(this.#redraw);
    this.#redraw = setTimeout(this.#show, 1000);
  };

  #models({ models, totals }) {
    if (!models.length) return card("Models", "", nothing("No model has been called."));
    const measure = address.get("measure") === "tokens" || !totals.cost_usd ? "tokens" : "cost";
    const choose = (value) => {
      remember({ measure: value });
      this.#show();
    };
    const dearestFirst = models.toSorted((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0));
    for (const m of dearestFirst) this.#modelNames.add(m.model);
    const colourOf = palette([...this.#modelNames]);
    const rates = totals.tokens_per_second > 0;
    return card(
      "Models",
      [
        this.#spending && `per ${f.length(this.#spending.step_seconds).replace(/00.$/, "")}`,
        totals.cost_usd > 0 && measureChoice(measure, choose),
      ],
      this.#spending && spendingChart(this.#spending, measure, colourOf),
      table(
        [
          ["model", (m) => [swatch(colourOf(m.model)), m.model]],
          ["requests", (m) => f.whole(m.requests), "n wide"],
          ["tokens", (m) => f.short(f.tokens(m)), "n wide"],
          ["cached", (m) => f.percent(m.cache_hit_rate), "n wide"],
          rates && ["tokens/s", (m) => f.short(m.tokens_per_second), "n"],
          rates && ["per hour", (m) => f.cost({ ...m, cost_usd: m.usd_per_second * 3600 }), "n wide"],
          ["cost", f.cost, "n"],
        ].filter(Boolean),
        dearestFirst,
        (m) => ({ key: m.model }),
      ),
    );
  }

  view(status) {
    const formerKeys = this.#status?.agents.map((agent) => agent.key) ?? [];
    this.#status = { ...status, agents: withOpenRowsInPlace(status.agents, formerKeys, this.isOpen) };
    const rows = tree(this.#status, {
      feeds: this.#feeds,
      toggle: this.#toggle,
      redrawSoon: this.#redrawSoon,
      ...lineActions(this.#selection(), status),
    });
    return h(
      "div.board",
      h("div.stack", rows, this.#models(status)),
      h("div.stack", limits(status, this.#quotas), graph(status), comms(status), stats(status)),
    );
  }
}

/** Something that changes whenever the work in a status does. Recent work may change in ways that no total shows. */
export function versionOf(status) {
  if (!status) return undefined;
  const { selection, last_seen: last, state, totals: t } = status;
  return JSON.stringify([
    selection,
    last,
    state,
    t.tokens,
    t.cost_usd,
    t.turns,
    t.tool_calls,
    f.between(last, Date.now()) < 600 && changes,
  ]);
}
