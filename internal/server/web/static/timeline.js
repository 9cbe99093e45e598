// The timeline's canvas, with its search, its selected slice and its cursor, which are kept in the URL.

import { legend } from "./chart.js";
import { h } from "./dom.js";
import * as f from "./format.js";
import { gestures } from "./gestures.js";
import { address, remember } from "./live.js";
import { categories, paint, rulerHeight, themeOf } from "./paint.js";
import { lineHeight, Scene } from "./scene.js";
import { Viewport } from "./viewport.js";

const cursorSteps = 500;
const gutter = () => (innerWidth < 700 ? 72 : 150);
const room = () => Math.round(innerHeight * 0.72);

export class Timeline {
  scene;
  selected;
  states = new Map(); // Of the agents, at the cursor.
  cursor = Date.parse(address.get("at")) * 1000 || undefined;
  viewport = new Viewport(() => this.on.show());
  #gestures = gestures(this);
  #crowded; // Whether groups start folded.
  #toggled = new Set();
  #hovered;
  #canvas;
  #theme;
  #frame;

  /** On has show, which is called after any change, and select and cursor. */
  constructor(on) {
    this.on = on;
    addEventListener("resize", () => on.show());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.#theme = null;
      on.show();
    });
  }

  load(drawing) {
    const scene = new Scene(drawing);
    this.scene = scene;
    scene.arrange(() => false);
    this.#crowded ??= scene.height + rulerHeight > room();
    this.#arrange();
    scene.match(address.get("q") ?? "");
    this.viewport.cover(scene.first, scene.last);
    this.selected = address.has("key") ? scene.find(address.get("in") ?? "", address.get("key")) : undefined;
  }

  #arrange() {
    this.scene.arrange((name) => this.#toggled.has(name) !== this.#crowded);
  }

  get #box() {
    return this.#canvas.closest(".scroll");
  }

  /** Paints at the next frame. Call it once the view is in the document. */
  repaint = () => {
    this.#canvas = document.querySelector(".timeline canvas");
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      const canvas = this.#canvas;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight];
      const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
      if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
      const context = canvas.getContext("2d");
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      this.#theme ??= themeOf(canvas);
      const { cursor, selected, states } = this;
      paint(context, this.scene, this.#theme, {
        width,
        height,
        gutter: gutter(),
        top: this.#box.scrollTop,
        cursor,
        selected,
        states,
        ...this.viewport.span,
      });
    });
  };

  /** How far across the time in sight an x of the canvas is. */
  shareAt(x) {
    return (x - gutter()) / (this.#canvas.clientWidth - gutter());
  }

  /** The slice, or else the group's heading, that a pointer is on. */
  under({ offsetX: x, offsetY }) {
    const y = offsetY - rulerHeight + this.#box.scrollTop;
    const holds = (each) => offsetY > rulerHeight && y >= each.y && y < each.y + each.height;
    const [time, slack] = [x, x + 4].map((each) => this.viewport.at(this.shareAt(each)));
    const line = x >= gutter() && this.scene.lines.find(holds);
    const near = line && this.scene.nearest(line, time);
    return near && near.distance <= slack - time ? { slice: near } : { group: this.scene.groups.find(holds) };
  }

  zoom(factor) {
    this.viewport.zoom(factor, this.selected?.line.start[this.selected.index] ?? this.cursor);
  }

  fold({ name }) {
    if (!this.#toggled.delete(name)) this.#toggled.add(name);
    this.#arrange();
    this.on.show();
  }

  hover(slice, event) {
    if (!slice && !this.#hovered) return;
    this.#hovered = slice && { ...this.scene.describe(slice), x: event.clientX, y: event.clientY };
    this.on.show();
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
    this.select(slice);
    this.viewport.include(line.start[index], line.end[index]);
    this.#scrollTo(line);
  }

  /** Selects what a leg of the critical path waited for. The leg stays in sight, and so the zoom stays as it is. */
  selectLeg(leg) {
    const slice = this.scene.behind(leg);
    this.select(slice);
    if (slice) this.#scrollTo(slice.line);
  }

  /**
   * Selects and zooms to a place: a slice's session and key, a start and an end, or both.
   * Where it names no slice, the cursor marks it.
   */
  visit({ session, key, start, end }) {
    const slice = key ? this.scene.find(session ?? "", key) : undefined;
    const own = slice && this.scene.describe(slice);
    this.select(slice);
    if (slice) this.#scrollTo(slice.line);
    else if (start) this.#putCursor(start);
    if (own || start) this.viewport.closeIn(start ?? own.start, end ?? own?.end ?? start);
  }

  #scrollTo(line) {
    const box = this.#box;
    box.scrollTop = Math.min(Math.max(box.scrollTop, line.y + 2 * lineHeight + rulerHeight - box.clientHeight), line.y - 3 * lineHeight);
  }

  /** Scrolls, if need be, until the selected slice is in the window, and above an element. */
  uncover(element) {
    this.#scrollTo(this.selected.line);
    const y = this.#canvas.getBoundingClientRect().top + rulerHeight + this.selected.line.y - this.#box.scrollTop;
    const hidden = y + 2 * lineHeight - Math.min(element.getBoundingClientRect().top, innerHeight - element.offsetHeight);
    if (y < 0) scrollBy(0, y - 3 * lineHeight);
    else if (hidden > 0) scrollBy(0, hidden);
  }

  /** Puts the cursor at a time, or with none, takes it away. */
  moveCursor(time) {
    this.#putCursor(time && Math.min(Math.max(time, this.scene.first), this.scene.last));
  }

  #putCursor(time) {
    this.cursor = time && Math.ceil(time / 1000) * 1000;
    remember({ at: this.cursor && new Date(this.cursor / 1000).toISOString() });
    this.on.cursor();
    this.on.show();
  }

  #searchBox() {
    const { matches, searching } = this.scene;
    const at = this.selected ? matches.findIndex(({ line, index }) => index === this.selected.index && line === this.selected.line) : -1;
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
    const { name, start, end, x, y } = this.#hovered;
    const place = { "--x": `${Math.min(x + 12, innerWidth - 340)}px`, "--y": `${y + 16}px` };
    return h("div.tooltip", place, name, h("div.aside", timing(start, end)));
  }

  /** The controls for a card's header. */
  controls() {
    const button = (text, label, onclick) => h("button", { type: "button", "aria-label": label, title: label, onclick }, text);
    const zooms = [
      button("−", "Zoom out", () => this.zoom(2)),
      button("+", "Zoom in", () => this.zoom(0.5)),
      button("Fit", "Fit the whole run", () => this.viewport.fit()),
    ];
    return [this.#searchBox(), h("div.choice", zooms)];
  }

  view() {
    const { from, to } = this.viewport.span;
    const label = "Timeline. Arrow keys select slices, W and S zoom, A and D pan, 0 fits.";
    const canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": label, ...this.#gestures });
    const ruler = h("input.ruler", {
      type: "range",
      max: cursorSteps,
      value: Math.round((((this.cursor ?? to) - from) / (to - from)) * cursorSteps),
      "aria-label": "Cursor: show the status at a moment",
      "aria-valuetext": this.cursor ? f.when(this.cursor / 1000) : "the end",
      oninput: ({ target }) => this.moveCursor(this.viewport.at(target.value / cursorSteps)),
    });
    const height = this.scene.height + rulerHeight;
    const sizes = { "--height": `${height}px`, "--shown": `${Math.min(height, room())}px`, "--gutter": `${gutter()}px` };
    return [
      h(
        "div.timeline",
        sizes,
        ruler,
        h("div.scroll", { onscroll: this.repaint, tabindex: -1 }, h("div", canvas)),
        this.#hovered && this.#tooltip(),
      ),
      h(
        "footer",
        legend([...categories.filter((name) => this.scene.categories.has(name)), "failed"], (name) => `var(--slice-${name})`),
        h("span.aside.wide", "Drag to pan · Ctrl and wheel, or W and S, to zoom · drag on the ruler for the status at a moment"),
      ),
    ];
  }
}

/** When a slice began, and how long it took. */
export const timing = (start, end) => f.joined(f.when(start / 1000), end > start && f.exactly((end - start) / 1e6));
