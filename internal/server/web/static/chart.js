// Charts, made of plain elements so that they fit any width.

import { h } from "./dom.js";
import * as f from "./format.js";

const hues = 7;

/** Gives each of the first few names a colour of its own, and the rest one grey. */
export function palette(names) {
  const colours = new Map(names.slice(0, hues).map((name, i) => [name, `var(--series-${i})`]));
  return (name) => colours.get(name) ?? "var(--faint)";
}

export const swatch = (colour) => h("i.swatch", { "--colour": colour });
export const legend = (names, colourOf) =>
  h(
    "ul.legend",
    names.map((name) => h("li", swatch(colourOf(name)), name)),
  );

const dollarTick = (n) => `$${n < 1000 ? String(+n.toPrecision(3)).replace(/\.\d$/, "$&0") : f.short(n)}`;

/** What a chart can show of some spending. */
export const measures = {
  cost: { of: (row) => row.cost_usd ?? 0, write: f.dollars, exact: f.cost, tick: dollarTick },
  tokens: { of: f.tokens, write: f.short, exact: (row) => f.short(f.tokens(row)), tick: f.short },
};

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((n) => n * power >= value) * power;
}

/** Stacked columns. Each is {label, parts: [[name, value]]}, and one with no label marks a gap. */
export function columns(list, measure, colourOf, description) {
  const total = ({ parts }) => f.sum(parts.map(([, value]) => value));
  const top = roundUp(Math.max(...list.map(total)) || 1);
  const isWordy = list.some(({ label }) => label?.length > 10);
  const every = Math.ceil(list.length / ((innerWidth < 700 ? 4 : 7) / (isWordy ? 2 : 1)));
  let labelled = -Infinity;
  const column = ({ label, parts }, i) => {
    if (!label) return h("div.gap");
    if (i >= labelled + every && (list.length < 10 || i < list.length * 0.93)) labelled = i;
    const shown = parts.filter(([, value]) => value > 0);
    const title = [label, ...shown.map(([name, value]) => `${name}: ${measure.write(value)}`)].join("\n");
    const blocks = shown.map(([name, value]) => h("i", { "--colour": colourOf(name), "--share": value / top }));
    return h("div", { title }, blocks, i === labelled && h("span", { class: i === 0 && list.length > 20 && "first" }, label));
  };
  const ticks = [top, top / 2, 0].map((value) => h("span", measure.tick(value)));
  return h("div.chart", { role: "img", "aria-label": description }, h("div.ticks", ticks), h("div.plot", list.map(column)));
}

/** One bar of parts, [colour, value, title, onclick], whose full length is some total. */
export function bar(parts, total) {
  const block = ([colour, value, title, onclick]) => value > 0 && h("i", { "--colour": colour, "--share": value / total, title, onclick });
  return h("div.bar", parts.map(block));
}
