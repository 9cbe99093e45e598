// The handover graph: agents on a ring, and an arrow with a count for each direction.

import { h } from "./dom.js";
import * as f from "./format.js";
import { card, nothing } from "./parts.js";

const [width, radius, most] = [400, 15, 10];

// Following the busiest arrows puts a loop of agents in order round the ring.
function ringOrder(handovers) {
  const busiest = handovers.toSorted((a, b) => b.count - a.count);
  const left = new Set([...new Set(busiest.flatMap((e) => [e.from, e.to]))].slice(0, most));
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

function edge({ from, to, count }, a, b, heaviest) {
  const bend = { x: (a.x + b.x) / 2 + (b.y - a.y) * 0.19, y: (a.y + b.y) / 2 - (b.x - a.x) * 0.19 };
  const [tail, head] = [towards(a, bend, radius + 4), towards(b, bend, radius + 12)];
  const middle = { x: (tail.x + 2 * bend.x + head.x) / 4, y: (tail.y + 2 * bend.y + head.y) / 4 };
  const label = f.whole(count);
  const half = 6 + 3.5 * label.length;
  return h(
    "g.edge",
    h("title", `${from} → ${to}: ${label}`),
    h("path", {
      d: `M${tail.x} ${tail.y}Q${bend.x} ${bend.y} ${head.x} ${head.y}`,
      "stroke-width": 1 + (1.25 * count) / heaviest,
      "marker-end": "url(#head)",
    }),
    h("rect", { x: middle.x - half, y: middle.y - 9, width: 2 * half, height: 18, rx: 9 }),
    h("text", middle, label),
  );
}

function node(name, { x, y, above }, state, room) {
  const clip = (text) => ([...text].length > room ? `${[...text].slice(0, room - 1).join("")}…` : text);
  const [first, ...rest] = name.split(" · ");
  const lines = [first, rest.join(" · ")].filter(Boolean);
  const top = above ? y - radius - 14 * lines.length : y + radius + 14;
  return h(
    "g.node",
    { key: name, "data-state": state },
    h("title", `${name}: ${state}`),
    h("circle.halo", { cx: x, cy: y, r: radius + 5 }),
    h("circle", { cx: x, cy: y, r: radius }),
    h("text.initial", { x, y }, ([...name][0] ?? "").toUpperCase()),
    lines.map((line, i) => h(i ? "text.more" : "text", { x, y: top + 14 * i }, clip(line))),
  );
}

export function graph({ handovers, agents }) {
  if (!handovers.length) return card("Handovers", "", nothing("No agent has handed over to another."));
  const names = ringOrder(handovers);
  const n = names.length;
  const [rx, ry] = n > 4 ? [155, 115] : [125, n > 2 ? 88 : 0];
  const places = new Map(
    names.map((name, i) => {
      const angle = 2 * Math.PI * (i / n - 0.25 - (n % 2 ? 0 : 0.5 / n));
      return [name, { x: width / 2 + rx * Math.cos(angle), y: ry * Math.sin(angle), above: Math.sin(angle) < -0.01 }];
    }),
  );
  const drawn = handovers.filter((e) => places.has(e.from) && places.has(e.to));
  const heaviest = Math.max(...drawn.map((e) => e.count));
  const heights = [...places.values()].map((place) => place.y);
  const [top, bottom] = [Math.min(...heights) - 58, Math.max(...heights) + 58];
  const stateOf = (name) => agents.find((agent) => agent.name === name)?.state ?? "idle";
  const head = { id: "head", viewBox: "0 0 8 8", refX: 1, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" };
  return card(
    "Handovers",
    f.joined(f.whole(f.sum(handovers.map((e) => e.count))), drawn.length < handovers.length && `the ${most} busiest agents`),
    h(
      "svg.graph",
      {
        viewBox: `0 ${top} ${width} ${bottom - top}`,
        role: "img",
        "aria-label": drawn.map((e) => `${e.from} to ${e.to}: ${e.count}`).join(", "),
      },
      h("marker", { ...head, markerUnits: "userSpaceOnUse" }, h("path", { d: "M0 0L8 4L0 8z" })),
      drawn.map((e) => edge(e, places.get(e.from), places.get(e.to), heaviest)),
      names.map((name) => node(name, places.get(name), stateOf(name), n > 4 ? 14 : 24)),
    ),
  );
}
