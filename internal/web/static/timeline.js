// The timeline's canvas: zoom, pan, search, selection and the cursor, all kept in the URL.

import { legend } from "./chart.js";
import { h } from "./dom.js";
import * as f from "./format.js";
import { address, remember } from "./live.js";
import { categories, paint, rulerHeight, themeOf } from "./paint.js";
import { lineHeight, Scene } from "./scene.js";

const closest = 2000; // The least time in sight, in microseconds.
const cursorSteps = 1000;
const isSame = (a, b) => a?.line === b?.line && a?.index === b?.index;

export class Timeline {
  scene;
  selected;
  cursor = Date.parse(address.get("at")) * 1000 || undefined;
  #folded = new Set();
  #zoomed; // [from, to]; without it the whole run is in sight, however it grows.
  #pointers = new Map();
  #travel = 0;
  #hover;
  #canvas;
  #theme;
  #frame;

  /** On has show(), for any change, and select(description) and cursor(). */
  constructor(on) {
    this.on = on;
    const [from, to] = ["from", "to"].map((name) => Number(address.get(name)));
    if (from > 0 && to - from >= closest && to < Number.MAX_SAFE_INTEGER) this.#zoomed = [from, to];
    addEventListener("resize", this.repaint);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.#theme = null;
      this.repaint();
    });
  }

  load(drawing) {
    this.scene = new Scene(drawing, this.#folded);
    this.scene.match(address.get("q") ?? "");
    this.#hover = null;
    this.selected = address.has("key") ? this.scene.find(address.get("in") ?? "", address.get("key")) : undefined;
  }

  get #whole() {
    const margin = Math.max((this.scene.last - this.scene.first) / 100, closest);
    return [this.scene.first - margin, this.scene.last + margin];
  }

  get #window() {
    return this.#zoomed ?? this.#whole;
  }

  get #gutter() {
    return innerWidth < 700 ? 64 : 150;
  }

  #timeAt(x) {
    const [from, to] = this.#window;
    return from + ((x - this.#gutter) / (this.#canvas.clientWidth - this.#gutter)) * (to - from);
  }

  /** Paints at the next frame. Call it once the view is in the document. */
  repaint = () => {
    this.#canvas = document.querySelector(".timeline canvas");
    if (!this.#canvas) return;
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      const canvas = this.#canvas;
      const [width, height, [from, to]] = [canvas.clientWidth, canvas.clientHeight, this.#window];
      const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
      if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
      const context = canvas.getContext("2d", { alpha: false });
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      this.#theme ??= themeOf(canvas);
      const { cursor, selected } = this;
      const top = canvas.closest(".scroll").scrollTop;
      paint(context, this.scene, this.#theme, { width, height, gutter: this.#gutter, top, from, to, cursor, selected });
    });
  };

  #look(from, length) {
    const [first, last] = this.#whole;
    const start = Math.round(Math.max(Math.min(from, last - length), first));
    this.#zoomed = length < last - first ? [start, start + Math.round(length)] : undefined;
    remember({ from: this.#zoomed?.[0], to: this.#zoomed?.[1] });
    this.on.show();
  }

  #zoom(factor, around) {
    const [from, to] = this.#window;
    const focus = this.selected?.line.start[this.selected.index];
    const fixed = around ?? (focus > from && focus < to ? focus : (from + to) / 2);
    const length = Math.max((to - from) * factor, closest);
    this.#look(fixed - ((fixed - from) * length) / (to - from), length);
  }

  #pan(pixels) {
    const [from, to] = this.#window;
    this.#look(this.#timeAt(this.#gutter + pixels), to - from);
  }

  #fit = () => this.#look(0, Infinity);

  #closeIn({ line, index }) {
    const length = Math.max((line.end[index] - line.start[index]) * 1.5, 50 * closest);
    this.#look((line.start[index] + line.end[index] - length) / 2, length);
  }

  select(slice) {
    this.selected = slice;
    const description = slice && this.scene.describe(slice);
    remember({ in: description?.session, key: description?.key });
    this.on.select();
    this.on.show();
  }

  /** Selects a slice, and brings it into sight. */
  reveal(slice) {
    const { line, index } = slice;
    if (this.#folded.delete(line.group.name)) this.scene.arrange(this.#folded);
    this.select(slice);
    const [from, to] = this.#window;
    if (line.end[index] < from || line.start[index] > to) this.#look(line.start[index] - (to - from) / 3, to - from);
    const box = this.#canvas.closest(".scroll");
    box.scrollTop = Math.min(Math.max(box.scrollTop, line.y + 2 * lineHeight + rulerHeight - box.clientHeight), line.y - lineHeight);
  }

  moveCursor(time) {
    this.cursor = time && Math.min(Math.max(Math.ceil(time / 1000) * 1000, this.scene.first + 1000), this.scene.last + 1000);
    remember({ at: this.cursor && new Date(this.cursor / 1000).toISOString() });
    this.on.cursor();
    this.on.show();
  }

  #under({ offsetX: x, offsetY }) {
    const y = offsetY - rulerHeight + this.#canvas.closest(".scroll").scrollTop;
    const line = x >= this.#gutter && this.scene.shown.find((each) => y >= each.y && y < each.y + lineHeight);
    const near = line && this.scene.nearest(line, this.#timeAt(x));
    if (near && near.distance <= this.#timeAt(x + 4) - this.#timeAt(x)) return { slice: near };
    return { group: this.scene.groups.find((each) => y >= each.y && y < each.y + each.height) };
  }

  #move = (event) => {
    const before = this.#pointers.get(event.pointerId);
    if (before === undefined) {
      const { slice } = this.#under(event);
      if (!slice && !this.#hover) return;
      this.#hover = slice && { slice, x: event.clientX, y: event.clientY };
      return this.on.show();
    }
    const [x, other] = [event.offsetX, [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1]];
    this.#pointers.set(event.pointerId, x);
    this.#travel += Math.abs(x - before);
    if (other === undefined) this.#pan(before - x);
    else this.#zoom(Math.max(Math.abs(before - other), 20) / Math.max(Math.abs(x - other), 20), this.#timeAt(other));
  };

  #click = (event) => {
    if (this.#travel > 4) return;
    const { slice, group } = this.#under(event);
    if (!group) return this.select(slice);
    if (!this.#folded.delete(group.name)) this.#folded.add(group.name);
    this.scene.arrange(this.#folded);
    this.on.show();
  };

  #wheel = (event) => {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey) this.#zoom(Math.exp(Math.max(Math.min(event.deltaY, 40), -40) / 100), this.#timeAt(event.offsetX));
    else if (sideways) this.#pan(sideways);
    else return;
    event.preventDefault();
  };

  #key = (event) => {
    const step = (along, down) => () =>
      this.reveal(this.selected ? this.scene.beside(this.selected, along, down) : this.scene.nearest(this.scene.shown[0], this.#window[0]));
    const [zoomIn, zoomOut] = [() => this.#zoom(0.6), () => this.#zoom(1 / 0.6)];
    const act = {
      ...{ w: zoomIn, "+": zoomIn, "=": zoomIn, s: zoomOut, "-": zoomOut, 0: this.#fit },
      ...{ a: () => this.#pan(-120), d: () => this.#pan(120), f: () => this.selected && this.#closeIn(this.selected) },
      ...{ ArrowLeft: step(-1, 0), ArrowRight: step(1, 0), ArrowUp: step(0, -1), ArrowDown: step(0, 1) },
      Escape: () => (this.selected ? this.select() : this.moveCursor()),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  };

  #searchBox() {
    const { matches, searching } = this.scene;
    const at = this.selected ? matches.findIndex((match) => isSame(match, this.selected)) : -1;
    const oninput = ({ target }) => {
      remember({ q: target.value });
      this.scene.match(target.value);
      this.on.show();
    };
    const onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter" && matches.length) this.reveal(matches.at(shiftKey ? Math.max(at, 0) - 1 : (at + 1) % matches.length));
    };
    const found = searching
      ? `${at < 0 ? "" : `${f.whole(at + 1)} of `}${f.whole(matches.length)} found`
      : f.count(this.scene.count, "slice");
    return [
      h("span.found", { role: "status" }, found),
      h("input", {
        type: "search",
        placeholder: "Search slices",
        "aria-label": "Search slices",
        value: address.get("q") ?? "",
        oninput,
        onkeydown,
      }),
    ];
  }

  #tooltip() {
    const { slice, x, y } = this.#hover;
    const { name, start, end } = this.scene.describe(slice);
    const place = { "--x": `${Math.min(x + 12, innerWidth - 340)}px`, "--y": `${y + 16}px` };
    return h("div.tooltip", place, name, h("div.aside", f.joined(f.clock(start / 1000), end > start && f.exactly((end - start) / 1e6))));
  }

  /** The controls for a card's header. */
  controls() {
    const button = (text, label, onclick) => h("button", { type: "button", "aria-label": label, title: label, onclick }, text);
    const zooms = [
      button("−", "Zoom out", () => this.#zoom(2)),
      button("+", "Zoom in", () => this.#zoom(0.5)),
      button("Fit", "Fit the whole run", this.#fit),
    ];
    return [this.#searchBox(), h("div.choice", zooms)];
  }

  view() {
    const [from, to] = this.#window;
    const lift = ({ pointerId }) => this.#pointers.delete(pointerId);
    const canvas = h("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline. Arrow keys select slices, W and S zoom, A and D pan, 0 fits.",
      onpointerdown: (event) => {
        event.target.setPointerCapture(event.pointerId);
        this.#pointers.set(event.pointerId, event.offsetX);
        [this.#travel, this.#hover] = [0, null];
      },
      onpointerleave: () => {
        this.#hover = null;
        this.on.show();
      },
      onpointermove: this.#move,
      onpointerup: lift,
      onpointercancel: lift,
      onclick: this.#click,
      ondblclick: () => this.selected && this.#closeIn(this.selected),
      onwheel: this.#wheel,
      onkeydown: this.#key,
    });
    const ruler = h("input.ruler", {
      type: "range",
      max: cursorSteps,
      value: Math.round((((this.cursor ?? to) - from) / (to - from)) * cursorSteps),
      "aria-label": "Cursor: show the status at a moment",
      "aria-valuetext": this.cursor ? f.clock(this.cursor / 1000) : "the end",
      oninput: ({ target }) => this.moveCursor(from + (target.value / cursorSteps) * (to - from)),
    });
    const sizes = { "--height": `${this.scene.height + rulerHeight}px`, "--gutter": `${this.#gutter}px` };
    const used = categories.filter((name) => this.scene.texts.includes(name));
    return [
      h(
        "div.timeline",
        sizes,
        ruler,
        h("div.scroll", { onscroll: this.repaint, tabindex: -1 }, h("div", canvas)),
        this.#hover && this.#tooltip(),
      ),
      h(
        "footer",
        legend([...used, "failed"], (name) => `var(--slice-${name})`),
        h("span.aside.wide", "Drag to pan · Ctrl and wheel, or W and S, to zoom · drag on the ruler for the status at a moment"),
      ),
    ];
  }
}
