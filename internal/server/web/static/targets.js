// @ts-check
// The targets of a send or a stop: how they are named, and the form that chooses among them.

import { covers } from "./agents.js";
import { h } from "./dom.js";
import * as f from "./format.js";

/**
 * @typedef {import("./agents.js").Agent} Agent
 * @typedef {{agent: string, run: string, session: string, subagent?: string, shell?: string, title?: string,
 *   running: boolean, send_by: string, stop_by: string, stops_at?: string}} Target
 * @typedef {{ticked: string[], text?: string, reason?: string, grace?: string, batch?: string}} Draft What the form holds.
 */

/** @param {Target} target */
export const idOf = (target) => JSON.stringify([target.agent, target.run, target.session, target.subagent, target.shell]);

/** @param {Target} target */
export const isPart = (target) => Boolean(target.subagent || target.shell);

/**
 * How a target is reached. It is empty if it is out of reach.
 * @param {string} verb
 * @param {Target} target
 */
export const channelOf = (verb, target) => (verb === "send" ? target.send_by : target.stop_by);

/**
 * The part of a request's body that names some targets: whole agents, or else subagents and shells.
 * @param {Target[]} targets
 */
export function naming(targets) {
  const lists = {
    agents: targets.map((target) => target.agent),
    sessions: targets.map((target) => target.session),
    subagents: targets.flatMap((target) => target.subagent ?? []),
    shells: targets.flatMap((target) => target.shell ?? []),
  };
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
}

/**
 * A target's name, above what tells it from others of that name.
 * @param {Target} target
 * @param {Agent[]} agents
 */
export function targetName(target, agents) {
  const row = agents.find((agent) => covers(agent, target));
  const title = row?.sessions.find((session) => session.id === target.session)?.title;
  const name = isPart(target) ? `${target.agent} › ${target.title || target.subagent || target.shell}` : target.agent;
  const place = f.joined(target.run, row?.checkout && f.folder(row.checkout), row?.branch, row?.pane && `tmux ${row.pane}`, target.session);
  return h(
    "span.who",
    h("span.clip", { title: f.joined(name, title) }, h("b", name), !isPart(target) && title && ` ${title}`),
    h("span.aside.clip", { title: place }, place),
  );
}

/** @type {(label: string, input: unknown) => unknown} */
export const field = (label, input) => h("label.field", label, input);

/**
 * Ticks every target that is within reach, or none if all are ticked.
 * @param {{currentTarget: HTMLButtonElement}} event
 */
function tickAll({ currentTarget: { form } }) {
  const boxes = [...(form?.querySelectorAll("input") ?? [])].filter((input) => input.name === "target" && !input.disabled);
  const areAllTicked = boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = !areAllTicked;
}

/**
 * @param {string} verb
 * @param {Target[]} targets
 * @param {Agent[]} agents
 * @param {Draft} draft
 */
export function targetList(verb, targets, agents, draft) {
  /** @param {Target} target */
  const row = (target) => {
    const id = idOf(target);
    const channel = channelOf(verb, target);
    const checked = Boolean(channel) && draft.ticked.includes(id);
    return h(
      "label.target",
      { key: id },
      h("input", { type: "checkbox", name: "target", value: id, checked, disabled: !channel }),
      targetName(target, agents),
      h("span.aside.reach", channel ? `by ${channel}` : "out of reach"),
    );
  };
  const reachable = targets.filter((target) => channelOf(verb, target));
  return [
    reachable.length > 1 && h("button.link.tick-all", { type: "button", onclick: tickAll }, "Tick all or none"),
    h("div.targets.scroll", targets.map(row)),
  ];
}

/**
 * @param {string} verb
 * @param {Draft} draft
 * @param {boolean} isOfSeveral
 */
export function optionFields(verb, draft, isOfSeveral) {
  if (verb === "send") return field("Message", h("textarea", { name: "text", rows: 4, required: true, value: draft.text ?? "" }));
  /** @type {(name: "grace" | "batch", max?: number) => unknown} */
  const number = (name, max) => h("input", { name, type: "number", min: 0, max, placeholder: "none", value: draft[name] ?? "" });
  return [
    field("Reason", h("input", { name: "reason", value: draft.reason ?? "" })),
    h("div.pair", field("Grace, in seconds", number("grace", 3600)), isOfSeveral && field("Batches of", number("batch"))),
  ];
}

/**
 * @param {FormData} form
 * @returns {Draft}
 */
export function draftOf(form) {
  /** @param {string} name */
  const typed = (name) => String(form.get(name) ?? "");
  return {
    ticked: form.getAll("target").map(String),
    text: typed("text"),
    reason: typed("reason"),
    grace: typed("grace"),
    batch: typed("batch"),
  };
}
