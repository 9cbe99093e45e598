// The handover graph: agents on a ring, and an arrow with a count for each direction, above a list of them all.

import { statesByName } from "./agents.js";
import { h } from "./dom.js";
import * as f from "./format.js";
import { card, nothing } from "./parts.js";

const width = 400;
const radius = 15;
const lineHeight = 14;
const mostNodes = 20; // More would touch on the ring.

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "500 12px Inter, system-ui, sans-serif"; // As the style sheet has it.

// A box is its middle, and half its width and height.
const overlap = (a, b) => Math.abs(a.x - b.x) < a.rx + b.rx && Math.abs(a.y - b.y) < a.ry + b.ry;

// Following the busiest arrows puts a loop of agents in order round the ring.
function ringOrder(handovers) {
  const busiest = handovers.toSorted((a, b) => b.count - a.count);
  const left = new Set([...new Set(busiest.flatMap((e) => [e.from, e.to]))].slice(0, mostNodes));
  const order = [];
  while (left.size) {
    const next = busiest.find((e) => e.from === order.at(-1) && left.has(e.to))?.to ?? [...left][0];
    left.delete(next);
    order.push(next);
  }
  return order;
}

function towards(from, to, distance) {
  const share = distance / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** The box of each name's node. */
function ring(names) {
  const n = names.length;
  const crowded = [n > 10 ? 175 : 155, Math.min(Math.max(11 * n, 115), 175)];
  const [rx, ry] = n > 4 ? crowded : [125, n > 2 ? 88 : 0];
  const place = (i) => {
    const angle = 2 * Math.PI * (i / n - 0.25 - (n % 2 ? 0 : 0.5 / n));
    return { x: width / 2 + rx * Math.cos(angle), y: ry * Math.sin(angle), rx: radius, ry: radius };
  };
  return new Map(names.map((name, i) => [name, place(i)]));
}

function labelOf(name, { x, y }) {
  const [first, ...rest] = name.split(" · ");
  const lines = [first, rest.join(" · ")].filter(Boolean);
  const rx = Math.max(0, ...lines.map((line) => ruler.measureText(line).width)) / 2 + 2;
  const ry = (lineHeight * lines.length) / 2;
  const side = y < -1 ? -1 : 1;
  return { lines, x, y: y + side * (radius + 7 + ry), rx, ry };
}

/** A label for each node with its whole name, or none at all unless each has room. */
function labelsOf(places) {
  const labels = new Map([...places].map(([name, place]) => [name, labelOf(name, place)]));
  const boxes = [...places.values(), ...labels.values()];
  const isInside = (label) => label.x - label.rx >= 0 && label.x + label.rx <= width;
  const hasRoom = (label) => isInside(label) && boxes.every((box) => box === label || !overlap(box, label));
  return [...labels.values()].every(hasRoom) ? labels : new Map();
}

function arrowOf(handover, a, b) {
  const bend = { x: (a.x + b.x) / 2 + (b.y - a.y) * 0.19, y: (a.y + b.y) / 2 - (b.x - a.x) * 0.19 };
  const tail = towards(a, bend, radius + 4);
  const head = towards(b, bend, radius + 12);
  const middle = { x: (tail.x + 2 * bend.x + head.x) / 4, y: (tail.y + 2 * bend.y + head.y) / 4 };
  const badge = { ...middle, rx: 6 + 3.5 * f.whole(handover.count).length, ry: 9 };
  return { ...handover, path: `M${tail.x} ${tail.y}Q${bend.x} ${bend.y} ${head.x} ${head.y}`, badge, tip: { ...head, rx: 4, ry: 4 } };
}

function edge({ from, to, count, path }, heaviest) {
  const line = h("path", { d: path, "stroke-width": 1 + (1.25 * count) / heaviest, "marker-end": "url(#head)" });
  return h("g.edge", h("title", `${from} → ${to}: ${f.whole(count)}`), line);
}

/** The counts of the arrows, the busiest first, as far as they cover neither each other nor the obstacles. */
function badges(arrows, obstacles) {
  const taken = [...obstacles];
  const drawn = [];
  for (const { count, badge } of arrows.toSorted((a, b) => b.count - a.count)) {
    if (taken.some((box) => overlap(box, badge))) continue;
    taken.push(badge);
    const { x, y, rx, ry } = badge;
    drawn.push(
      h("g.badge", h("rect", { x: x - rx, y: y - ry, width: 2 * rx, height: 2 * ry, rx: ry }), h("text", { x, y }, f.whole(count))),
    );
  }
  return drawn;
}

function node(name, { x, y }, state, mark, label) {
  const line = (text, i) => h(i ? "text.more" : "text", { x, y: label.y - label.ry + lineHeight * (i + 0.5) }, text);
  return h(
    "g.node",
    { key: name, "data-state": state },
    h("title", `${name}: ${state}`),
    h("circle.halo", { cx: x, cy: y, r: radius + 5 }),
    h("circle", { cx: x, cy: y, r: radius }),
    h("text.initial", { x, y }, mark),
    label?.lines.map(line),
  );
}

function drawing(handovers, places, labels, markOf, states) {
  const drawn = handovers.filter((e) => places.has(e.from) && places.has(e.to));
  const arrows = drawn.map((e) => arrowOf(e, places.get(e.from), places.get(e.to)));
  const heaviest = Math.max(...drawn.map((e) => e.count));
  const heights = [...places.values()].map((place) => place.y);
  const margin = labels.size ? 58 : 32;
  const top = Math.min(...heights) - margin;
  const bottom = Math.max(...heights) + margin;
  const head = { id: "head", viewBox: "0 0 8 8", refX: 1, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" };
  return h(
    "svg.graph",
    {
      viewBox: `0 ${top} ${width} ${bottom - top}`,
      role: "img",
      "aria-label": drawn.map((e) => `${e.from} to ${e.to}: ${e.count}`).join(", "),
    },
    h("marker", { ...head, markerUnits: "userSpaceOnUse" }, h("path", { d: "M0 0L8 4L0 8z" })),
    arrows.map((arrow) => edge(arrow, heaviest)),
    badges(arrows, [...places.values(), ...labels.values(), ...arrows.map((arrow) => arrow.tip)]),
    [...places].map(([name, place]) => node(name, place, states.get(name) ?? "idle", markOf(name), labels.get(name))),
  );
}

function list(handovers) {
  const row = ({ from, to, count }) =>
    h("li", { key: JSON.stringify([from, to]) }, h("span", `${from} → ${to}`), h("span.n", f.whole(count)));
  const busiestFirst = handovers.toSorted((a, b) => b.count - a.count);
  return h("ol.handovers.scroll", { tabindex: 0, "aria-label": "All handovers" }, busiestFirst.map(row));
}

/** Where whole names do not fit round the ring, the nodes are numbered, and a legend has the names. */
export function graph({ handovers, agents }) {
  if (!handovers.length) return card("Handovers", "", nothing("No agent has handed over to another."));
  const names = ringOrder(handovers);
  const places = ring(names);
  const labels = labelsOf(places);
  const numbered = labels.size ? [] : names.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const markOf = (name) => (labels.size ? ([...name][0] ?? "").toUpperCase() : numbered.indexOf(name) + 1);
  const legend = numbered.map((name) => h("li", h("b.tag", markOf(name)), name));
  const isPartial = handovers.some((e) => !places.has(e.from) || !places.has(e.to));
  return card(
    "Handovers",
    f.joined(f.whole(f.sum(handovers.map((e) => e.count))), isPartial && `the ${mostNodes} busiest agents are drawn`),
    drawing(handovers, places, labels, markOf, statesByName(agents)),
    legend.length > 0 && h("ol.legend.numbers", legend),
    list(handovers),
  );
}
