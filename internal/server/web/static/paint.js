// Paints a scene. The work follows the pixels in sight, not the number of slices.

import { clean } from "./dom.js";
import * as f from "./format.js";
import { lineHeight, search } from "./scene.js";

export const rulerHeight = 28;
export const categories = ["flow", "session", "turn", "llm", "tool", "message", "event", "process"];

const second = 1e6;
const seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const steps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, ...seconds].map((s) => s * second);
const mostArrows = 80;
const stateColours = { working: "good", waiting: "warn", stale: "bad", failed: "bad" };

/** The colours and the font, which the style sheet chooses. */
export function themeOf(element) {
  const style = getComputedStyle(element);
  const slices = [...categories, "failed"].map((name) => `slice-${name}`);
  const names = ["card", "sunk", "rule", "ink", "muted", "faint", "accent", ...Object.values(stateColours), ...slices];
  return { font: style.fontFamily, ...Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)])) };
}

/** A frame is {width, height, gutter, top, from, to, cursor, selected, states}, in CSS pixels and microseconds. */
export function paint(context, scene, theme, frame) {
  const scale = (frame.width - frame.gutter) / (frame.to - frame.from);
  const p = { ...frame, c: context, scene, theme, scale };
  p.x = (time) => frame.gutter + (time - frame.from) * scale;
  p.y = (y) => rulerHeight + y - frame.top;
  p.inSight = (y) => p.y(y) > -lineHeight && p.y(y) < frame.height;
  context.textBaseline = "middle";
  fill(p, theme.card, 0, 0, p.width, p.height);
  const ticks = ticksOf(p);
  for (const [x] of ticks) fill(p, theme.sunk, Math.round(x), 0, 1, p.height);
  for (const group of scene.groups) if (group.name && p.inSight(group.y)) fill(p, theme.sunk, 0, p.y(group.y), p.width, group.height - 3);
  context.font = `11px ${theme.font}`;
  context.save();
  context.beginPath();
  context.rect(p.gutter, 0, p.width, p.height);
  context.clip();
  for (const line of scene.lines) if (p.inSight(line.y)) paintLine(p, line);
  paintArrows(p);
  if (p.selected) outline(p, p.selected);
  context.restore();
  paintNames(p);
  paintRuler(p, ticks);
}

function fill({ c }, colour, ...box) {
  c.fillStyle = colour;
  c.fillRect(...box);
}

function write({ c }, text, colour, x, y, room) {
  let shown = clean(text.slice(0, Math.max(room / 4, 1)));
  const width = c.measureText(shown).width;
  if (width > room || shown.length < text.length) {
    const kept = Math.floor(shown.length * Math.min(room / width, 1)) - 2;
    shown = kept > 1 ? `${shown.slice(0, kept).toWellFormed()}…` : "";
  }
  c.fillStyle = colour;
  c.fillText(shown, x, y, room);
}

function paintLine(p, line) {
  const colourOf = (i) => p.theme[`slice-${p.scene.texts[line.category[i]]}`];
  const failed = () => p.theme["slice-failed"];
  p.c.globalAlpha = p.scene.searching ? 0.25 : 1;
  paintSlices(p, line, null, colourOf);
  paintSlices(p, line, line.failed, failed);
  p.c.globalAlpha = 1;
  paintSlices(p, line, line.matches, (i) =>
    line.failed[search(line.failed.length, (k) => line.failed[k] >= i)] === i ? failed() : colourOf(i),
  );
}

// Paints a line's slices, or those with some indexes. Of the many that may share a pixel it paints one.
function paintSlices(p, line, indexes, colourOf) {
  const [n, at] = indexes ? [indexes.length, (k) => indexes[k]] : [line.start.length, (k) => k];
  const y = p.y(line.y);
  let reached = p.from;
  const isAhead = (k) => line.end[at(k)] >= reached;
  for (let k = search(n, isAhead); k < n && line.start[at(k)] <= p.to; k = search(n, isAhead, k + 1)) {
    const i = at(k);
    const left = Math.round(Math.max(p.x(line.start[i]), p.gutter));
    const full = Math.round(Math.min(p.x(line.end[i]), p.width)) - left;
    const width = full > 3 ? full - 1 : 2;
    fill(p, colourOf(i), left, y, width, line.height - 1);
    if (width > 36 && line.height === lineHeight)
      write(p, p.scene.texts[line.name[i]], p.theme.ink, left + 5, y + lineHeight / 2, width - 8);
    reached = p.from + (left + width + 0.5 - p.gutter) / p.scale;
  }
}

function outline(p, { line, index }) {
  const [left, right] = [Math.max(p.x(line.start[index]), -5), Math.min(p.x(line.end[index]), p.width + 5)];
  Object.assign(p.c, { strokeStyle: p.theme.ink, lineWidth: 2 });
  if (right > 0) p.c.strokeRect(Math.round(left), p.y(line.y), Math.max(Math.round(right - left) - 1, 3), line.height - 1);
}

// A handover leaves from the end of its turn. Where arrows would hide the slices, only the selected slice's are drawn.
function paintArrows(p) {
  const { c, scene, selected } = p;
  const leaves = ({ kind, from, to }) => (kind === "handover" ? Math.min(scene.lines[from.line].end[from.index], to.at) : from.at);
  const isSelected = (tip) => tip.line === selected?.line.id && tip.index === selected.index;
  const isOwn = (arrow) => isSelected(arrow.from) || isSelected(arrow.to);
  const inSight = scene.arrows.filter((arrow) => arrow.to.at >= p.from && leaves(arrow) <= p.to);
  const shown = inSight.length > mostArrows ? inSight.filter(isOwn) : inSight;
  for (const arrow of shown.sort((a, b) => (a.kind === "handover") - (b.kind === "handover"))) {
    const [from, to] = [scene.lines[arrow.from.line], scene.lines[arrow.to.line]];
    const [x0, x1] = [Math.max(p.x(leaves(arrow)), -1e4), Math.min(p.x(arrow.to.at), 1e4)];
    const way = Math.sign(to.y - from.y) || 1;
    const [start, end] = [p.y(from.y + from.height / 2), p.y(way > 0 ? to.y : to.y + to.height - 1)];
    c.strokeStyle = c.fillStyle = isOwn(arrow) ? p.theme.accent : arrow.kind === "handover" ? p.theme.ink : p.theme.faint;
    c.globalAlpha = scene.searching && !isOwn(arrow) ? 0.25 : 1;
    c.lineWidth = isOwn(arrow) ? 2 : 1;
    c.setLineDash(arrow.kind === "handover" ? [] : [3, 3]);
    c.beginPath();
    c.moveTo(x0, start);
    c.bezierCurveTo(x0, (start + end) / 2, x1, (start + end) / 2, x1, end - way * 5);
    c.stroke();
    c.beginPath();
    c.moveTo(x1, end);
    c.lineTo(x1 - 3.5, end - way * 7);
    c.lineTo(x1 + 3.5, end - way * 7);
    c.fill();
  }
  c.setLineDash([]);
  c.globalAlpha = 1;
}

function paintNames(p) {
  for (const group of p.scene.groups) {
    p.c.font = `600 12px ${p.theme.font}`;
    if (group.name && p.inSight(group.y)) {
      write(p, group.folded ? "▸" : "▾", p.theme.muted, 10, p.y(group.y) + 11, 20);
      write(p, group.name, p.theme.ink, 24, p.y(group.y) + 11, p.width - 100);
      const state = p.states.get(group.name);
      const x = Math.min(32 + p.c.measureText(group.name).width, p.width - 70);
      p.c.font = `500 11px ${p.theme.font}`;
      if (stateColours[state]) write(p, `● ${state}`, p.theme[stateColours[state]], x, p.y(group.y) + 11, 70);
    }
    p.c.font = `11px ${p.theme.font}`;
    for (const track of group.tracks) {
      if (p.inSight(track.y))
        write(p, track.name, p.theme.muted, p.gutter < 100 ? 8 : 24, p.y(track.y) + lineHeight / 2, p.gutter - (p.gutter < 100 ? 10 : 28));
    }
  }
}

// Round moments of the local clock, about a hundred pixels apart.
function ticksOf(p) {
  const day = 86400 * second;
  const step = steps.find((each) => each * p.scale >= 90) ?? Math.ceil(90 / p.scale / day) * day;
  const shift = new Date(p.from / 1000).getTimezoneOffset() * 60 * second;
  const ticks = [];
  for (let time = Math.ceil((p.from - shift) / step) * step + shift; time < p.to; time += step) {
    const ms = Math.round(time / 1000);
    const clock = f.clock(ms);
    let label = step < 60 * second ? clock : clock.slice(0, 5);
    if (step < second) label += `.${String(ms % 1000).padStart(3, "0")}`;
    else if (step >= day || clock === "00:00:00") label = f.day(ms);
    ticks.push([p.x(time), label]);
  }
  return ticks;
}

function paintRuler(p, ticks) {
  fill(p, p.theme.card, 0, 0, p.width, rulerHeight);
  fill(p, p.theme.rule, 0, rulerHeight - 1, p.width, 1);
  write(p, f.day(p.from / 1000), p.theme.muted, 10, rulerHeight / 2, p.gutter - 12);
  const flag = p.cursor >= p.from && p.cursor <= p.to && flagOf(p);
  for (const [x, label] of ticks) {
    fill(p, p.theme.faint, Math.round(x), rulerHeight - 6, 1, 5);
    const end = x + 4 + 6 * label.length;
    const isCovered = flag && end > flag.left - 3 && x < flag.left + flag.width;
    if (end < p.width && !isCovered) write(p, label, p.theme.muted, x + 4, rulerHeight / 2, 90);
  }
  if (!flag) return;
  fill(p, p.theme.accent, flag.x - 1, rulerHeight - 6, 2, p.height);
  p.c.beginPath();
  p.c.roundRect(flag.left, 5, flag.width, 18, 4);
  p.c.fill();
  write(p, flag.text, p.theme.card, flag.left + 7, rulerHeight / 2, flag.width - 10);
}

// The label at the top of the cursor.
function flagOf(p) {
  const text = f.when(p.cursor / 1000);
  const x = Math.round(p.x(p.cursor));
  const width = Math.ceil(p.c.measureText(text).width) + 14;
  return { text, x, width, left: Math.min(x - width / 2, p.width - width) };
}
