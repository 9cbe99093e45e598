// Sending a message to agents, and stopping them. The server never gives the page the
// secret that these need: the owner pastes it, and it is kept only for this tab.

import { h, render } from "./dom.js";
import * as f from "./format.js";
import { read } from "./live.js";
import { command, nothing } from "./parts.js";

const dialog = document.querySelector("dialog");

function control(route, selection, body) {
  const headers = { "X-Hmz-Secret": sessionStorage.secret ?? "" };
  return read(`/api/v1/control/${route}`, selection, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
}

const naming = (targets) => ({ agents: targets.map((t) => t.agent), sessions: targets.map((t) => t.session) });
const field = (label, input) => h("label.field", label, input);

/** One use of the dialog: the secret if need be, then the form, then the results. */
class Action {
  constructor(verb, selection) {
    Object.assign(this, { verb, selection });
  }

  #show(body, submit, onsubmit, problem) {
    // An answer may come after the owner has closed this action, or begun another.
    if (dialog.action !== this || (this.shown && !dialog.open)) return;
    this.shown = true;
    const send = (event) => {
      event.preventDefault();
      onsubmit(new FormData(event.target));
    };
    const close = h("button", { type: "button", onclick: () => dialog.close() }, submit ? "Cancel" : "Close");
    const go = submit && h("button", { class: submit === "Stop" ? "danger" : "primary" }, submit);
    const title = h("h2", { id: "action" }, this.verb === "send" ? "Send a message" : "Stop agents");
    render(
      dialog,
      h("form", { onsubmit: send }, title, body, problem && h("p.bad", { role: "alert" }, problem), h("div.buttons", close, go)),
    );
    if (!dialog.open) dialog.showModal();
    // A step takes away the field that had the focus.
    if (!dialog.contains(document.activeElement)) (dialog.querySelector(".field > *") ?? dialog.querySelector("button")).focus();
  }

  async begin() {
    if (!sessionStorage.secret) return this.#askSecret();
    try {
      this.#ask((await control("targets", this.selection)).targets);
    } catch (error) {
      if (error.status && error.status !== 403) return this.#show([], null, null, error.message);
      sessionStorage.removeItem("secret");
      this.#askSecret(error.status ? "That is not this server's secret." : error.message);
    }
  }

  #askSecret(problem) {
    const body = [
      h("p", "A message to an agent is as good as a shell, so this needs the secret in the server's data folder. Usually:"),
      command("cat ~/.local/share/hmz/control.secret"),
      field("Secret", h("input", { name: "secret", type: "password", autocomplete: "off", required: true, autofocus: true })),
    ];
    const keep = (form) => {
      sessionStorage.secret = form.get("secret").trim();
      dialog.querySelector("form").reset();
      this.begin();
    };
    this.#show(body, "Continue", keep, problem);
  }

  #ask(all, problem) {
    const sends = this.verb === "send";
    const targets = all.filter((t) => sends || t.running);
    const reach = (t) => (sends ? t.send_by : t.stop_by);
    const box = (t, i) =>
      h(
        "label.target",
        h("input", { type: "checkbox", name: "target", value: i, checked: !!reach(t), disabled: !reach(t) }),
        h("b.clip", t.agent),
        h("span.aside.clip", f.joined(reach(t) ? `by ${reach(t)}` : "out of reach", t.run, t.session)),
      );
    const list = targets.length ? h("div.targets.scroll", targets.map(box)) : nothing("No agent is running.");
    if (!targets.some(reach)) {
      return this.#show([
        list,
        h("p.aside", "hmz reaches agents that hmz run started, those on its SDK, and Claude Code after hmz setup."),
      ]);
    }
    const number = (name, max) => h("input", { name, type: "number", min: 0, max, placeholder: "none" });
    const fields = sends
      ? field("Message", h("textarea", { name: "text", rows: 4, required: true, value: this.draft ?? "" }))
      : [
          field("Reason", h("input", { name: "reason" })),
          h("div.pair", field("Grace, in seconds", number("grace", 3600)), field("Batches of", number("batch"))),
        ];
    const submit = (form) => {
      const chosen = form.getAll("target").map((i) => targets[i]);
      if (!chosen.length) return this.#ask(all, "Choose at least one agent.");
      const stop = { reason: form.get("reason"), grace_seconds: Number(form.get("grace")), batch: Number(form.get("batch")) };
      this.draft = form.get("text");
      this.#act(chosen, sends ? { text: this.draft } : stop).catch((error) => this.#ask(all, error.message));
    };
    this.#show([this.#graces(all), list, fields], sends ? "Send" : "Stop", submit, problem);
  }

  // The agents that are in a grace period, whoever began it.
  #graces(targets) {
    const keep = (t) => (event) => {
      const button = event.target;
      control("keep", this.selection, naming([t])).then(
        () => (button.disabled = true),
        (error) => this.#show([], null, null, error.message),
      );
    };
    const row = (t) =>
      h(
        "div.target",
        { key: t.session },
        h("b.clip", t.agent),
        h("span.aside", `stops at ${f.clock(t.stops_at)}`),
        h("button", { type: "button", onclick: keep(t) }, "Keep"),
      );
    return targets.filter((t) => t.stops_at).map(row);
  }

  async #act(chosen, options) {
    let over = false;
    const waiting = ({ targets = [] }) =>
      over || this.#show([h("p", { role: "status" }, "Waiting for the agents…"), this.#graces(targets)]);
    const timer = options.grace_seconds && setInterval(() => control("targets", this.selection).then(waiting, waiting), 400);
    waiting({});
    try {
      const { summary, results, warnings } = await control(this.verb, this.selection, { ...naming(chosen), ...options });
      const row = (r) =>
        h("div.target", h("b.clip", r.agent), h("span.state", { "data-state": r.outcome }, r.outcome), h("span.aside", r.detail));
      this.#show([
        h("p", { role: "status" }, summary),
        h("div.targets.scroll", results.map(row)),
        warnings.map((text) => h("p.aside", text)),
      ]);
    } finally {
      over = true;
      clearInterval(timer);
    }
  }
}

/** The buttons that act on a selection's agents. */
export function actions(selection, status) {
  const open = (verb) => () => {
    render(dialog);
    dialog.action = new Action(verb, selection);
    dialog.action.begin();
  };
  return [
    h("button", { key: "send", type: "button", onclick: open("send") }, "Send…"),
    status.state !== "idle" && h("button", { key: "stop", type: "button", onclick: open("stop") }, "Stop…"),
  ];
}
