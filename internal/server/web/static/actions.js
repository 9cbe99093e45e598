// Sending a message to agents, and stopping them. The server never gives the page the
// secret that these need: the owner pastes it, and it is kept only for this tab.

import { covers } from "./agents.js";
import { h, render } from "./dom.js";
import * as f from "./format.js";
import { read } from "./live.js";
import { command, nothing } from "./parts.js";
import { channelOf, draftOf, field, idOf, isPart, naming, optionFields, targetList, targetName } from "./targets.js";
import { mayControl } from "./viewer.js";

const dialog = document.querySelector("dialog");

function control(route, selection, body) {
  const headers = { "X-Hmz-Secret": sessionStorage.secret ?? "" };
  return read(`/api/v1/control/${route}`, selection, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
}

const reachHint =
  "hmz reaches agents that hmz run started and those on its SDK. After hmz setup, it also reaches " +
  "Claude Code, Codex, Gemini CLI, Copilot CLI and opencode.";
const tooLate = "Keep came too late: the grace period was already over, or the stop had been called off.";

/** One use of the dialog: the secret if need be, then the form, then the results. */
class Action {
  #draft;
  #wasKeepLate = false; // It is said in every later step.

  /**
   * The verb is send, stop or keep. Of all targets and parts, offers picks those that it may
   * act on, and ticks those that start ticked. Agents are the rows, which have the targets' titles.
   */
  constructor({ verb, title, selection, agents, offers, ticks }) {
    Object.assign(this, { verb, title, selection, agents, offers, ticks });
  }

  #show(body, submit, onsubmit, problem = this.#wasKeepLate && tooLate) {
    // An answer may come after the owner has closed this action, or begun another.
    if (dialog.action !== this || (this.shown && !dialog.open)) return;
    this.shown = true;
    const send = (event) => {
      event.preventDefault();
      onsubmit(new FormData(event.target));
    };
    const close = h("button", { type: "button", onclick: () => dialog.close() }, submit ? "Cancel" : "Close");
    const go = submit && h("button", { class: submit === "Stop" ? "danger" : "primary" }, submit);
    const title = h("h2", { id: "action" }, this.title);
    render(
      dialog,
      h("form", { onsubmit: send }, title, body, problem && h("p.bad", { role: "alert" }, problem), h("div.buttons", close, go)),
    );
    if (!dialog.open) dialog.showModal();
    // A step takes away the field that had the focus.
    if (!dialog.contains(document.activeElement)) (dialog.querySelector(".field > *") ?? dialog.querySelector("button")).focus();
  }

  async #targets() {
    const { targets, parts } = await control("targets", this.selection);
    return [...targets, ...parts].filter(this.offers);
  }

  async begin() {
    if (!sessionStorage.secret) return this.#askSecret();
    try {
      const targets = await this.#targets();
      if (this.verb === "keep") await this.#keepNow(targets);
      else this.#ask(targets);
    } catch (error) {
      if (error.status !== 403) return this.#show([], "Try again", () => this.begin(), error.message);
      sessionStorage.removeItem("secret");
      this.#askSecret("That is not this server's secret.");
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
    if (!targets.length) return this.#show(nothing("Nothing is running that could be reached."));
    this.#draft ??= { ticked: targets.filter(this.ticks).map(idOf) };
    const list = targetList(this.verb, targets, this.agents, this.#draft);
    if (!targets.some((t) => channelOf(this.verb, t))) return this.#show([list, h("p.aside", reachHint)]);

    const submit = (form) => {
      this.#draft = draftOf(form);
      const { ticked, text, reason, grace, batch } = this.#draft;
      const chosen = targets.filter((t) => ticked.includes(idOf(t)));
      if (!chosen.length) return this.#ask(all, "Choose at least one agent.");
      const options = sends ? { text } : { reason, grace_seconds: Number(grace), batch: Number(batch) };
      this.#act(chosen, options).catch((error) => (error.status === 403 ? this.begin() : this.#ask(all, error.message)));
    };
    const fields = optionFields(this.verb, this.#draft, targets.length > 1);
    this.#show([this.#graces(all), list, fields], sends ? "Send" : "Stop", submit, problem);
  }

  #keep(targets) {
    return control("keep", this.selection, naming(targets));
  }

  async #keepNow(targets) {
    const due = targets.filter((t) => t.stops_at);
    const report = due.length > 0 && (await this.#keep(due));
    if (report?.results?.length) this.#showReport(report);
    else this.#show([], null, null, tooLate);
  }

  // The targets that are in a grace period, whoever began it.
  #graces(targets) {
    const keep = (t) => async (event) => {
      const button = event.target;
      try {
        const { results } = await this.#keep([t]);
        this.#wasKeepLate ||= !results.length;
        button.disabled = true;
        render(button, results.length ? "Kept" : "Too late to keep");
      } catch (error) {
        this.#show([], "Back", () => this.begin(), error.message);
      }
    };
    const row = (t) =>
      h(
        "div.target",
        { key: `${idOf(t)} ${t.stops_at}` },
        targetName(t, this.agents),
        h("span.aside.reach", `stops at ${f.clock(t.stops_at)}`),
        h("button", { type: "button", onclick: keep(t) }, "Keep"),
      );
    return targets.filter((t) => t.stops_at).map(row);
  }

  async #act(chosen, options) {
    let over = false;
    const note = options.grace_seconds > 0 && h("p.aside", "The stop goes on if you close this or leave the page.");
    const waiting = (targets) => over || this.#show([h("p", { role: "status" }, "Waiting for the agents…"), this.#graces(targets), note]);
    const timer = options.grace_seconds && setInterval(() => this.#targets().then(waiting, () => waiting([])), 400);
    waiting([]);
    try {
      this.#showReport(await control(this.verb, this.selection, { ...naming(chosen), ...options }));
    } finally {
      over = true;
      clearInterval(timer);
    }
  }

  #showReport({ summary, results, warnings }) {
    const row = (r) =>
      h(
        "div.result",
        h("div.target", targetName(r, this.agents), h("span.state", { "data-state": r.outcome }, r.outcome)),
        h("p.aside", r.detail),
      );
    const body = [
      h("p", { role: "status" }, summary),
      h("div.targets.scroll", results.map(row)),
      warnings.map((text) => h("p.aside", text)),
    ];
    // Those that it worked for are left out of another try.
    const undone = results.filter((r) => r.outcome === "failed" || r.outcome === "skipped");
    const retry = () => {
      this.#draft.ticked = undone.map(idOf);
      this.begin();
    };
    this.#show(body, undone.length > 0 && "Back to the form", retry);
  }
}

function begin(options) {
  render(dialog);
  dialog.action = new Action(options);
  dialog.action.begin();
}

/** The buttons that act on a selection's agents. If just one row is open, its agent starts ticked. */
export function actions(selection, { agents }, isOpen) {
  if (!mayControl()) return [];
  const button = (verb, title, label) => {
    const onclick = () => {
      const open = agents.filter((agent) => isOpen(agent.key));
      const ticks = (t) => open.length === 1 && covers(open[0], t);
      begin({ verb, title, selection, agents, offers: (t) => !isPart(t), ticks });
    };
    return h("button", { key: verb, type: "button", onclick }, label);
  };
  return [button("send", "Send a message", "Send…"), button("stop", "Stop agents", "Stop…")];
}

/** What a line of the tree can do to its own session, subagent or shell, which isOwn picks from the targets. */
export function lineActions(selection, { agents }) {
  const act = (verb, title, isOwn) => begin({ verb, title, selection, agents, offers: isOwn, ticks: isOwn });
  return {
    stop: (noun, isOwn) => act("stop", `Stop a ${noun}`, isOwn),
    keep: (isOwn) => act("keep", "Keep it running", isOwn),
  };
}
