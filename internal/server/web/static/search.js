// @ts-check
// Search: where a text occurs in all that is stored.

import { h, render } from "./dom.js";
import { tz } from "./filters.js";
import * as f from "./format.js";
import { Listing } from "./listing.js";
import { address, read } from "./live.js";
import { command, nothing, warnings } from "./parts.js";
import { sessionUrl, userTag } from "./users.js";
import { you } from "./viewer.js";

/**
 * @typedef {{session: string, turn: number, kind: string, time: string, before: string, match: string, after: string,
 *   key: string, user?: string, name?: string, title: string, agent: string, workspace: string}} Hit
 * @typedef {{hits: Hit[], next?: number, warnings: string[]}} Hits
 */

const kinds = ["prompt", "text", "reasoning", "tool_call", "tool_result", "error", "message"];

/** @param {Hit} hit */
function hitView({ session, turn, kind, time, before, match, after, key, name, title, agent, workspace, user }) {
  const href = sessionUrl(session, { turn, key, kind, mark: match, ...(user && { user }) });
  return h(
    "li",
    h("div.line", h("a.clip", { href }, userTag(user), title || session), h("time", f.moment(time))),
    h("p.snippet", before, h("mark", match), after),
    h("p.aside", f.joined(f.words(kind), name, `turn ${f.whole(turn)}`, agent, f.folder(workspace))),
  );
}

/** @param {import("./filters.js").Filters} filters */
function searchForm(filters) {
  /** @param {Event & {currentTarget: HTMLFormElement}} event */
  const submit = (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    filters.change(Object.fromEntries(["q", "regex", "case"].map((name) => [name, String(data.get(name) ?? "")])));
  };
  /** @type {(name: string, label: string) => unknown} */
  const option = (name, label) => h("label", h("input", { type: "checkbox", name, value: "true", checked: address.has(name) }), label);
  const value = address.get("q") ?? "";
  return h(
    "form.query",
    { role: "search", onsubmit: submit, onchange: submit },
    h("input", { type: "search", name: "q", value, placeholder: "Any text, in any session", "aria-label": "Text to find" }),
    h("button.primary", { type: "submit" }, "Find"),
    option("regex", "Regular expression"),
    option("case", "Match case"),
  );
}

/** @param {import("./filters.js").Filters} filters */
function asCommand(filters) {
  const switches = [address.has("regex") && "--regex", address.has("case") && "--case-sensitive"];
  return filters.command(f.commandLine("hmz search", switches, []), ["kind"], [address.get("q") ?? ""]);
}

/** @param {HTMLElement} main */
export function start(main) {
  /** @type {(chosen: Record<string, string>, limit: number) => Promise<Hits | undefined>} */
  const load = async (chosen, limit) => {
    const [text, regex, matchCase, kind] = ["q", "regex", "case", "kind"].map((name) => address.get(name));
    const query = { text, regex, "case-sensitive": matchCase, kind };
    return text ? read("/api/v1/search", { ...chosen, ...query, limit, tz }) : undefined;
  };
  const listing = new Listing({ menus: ["user", "project", "agent"], load, show, pageLength: 50 });

  function show() {
    const { answer, refusal, filters } = listing;
    document.title = f.joined(address.get("q"), "Search", "hmz");
    const count = answer && `${answer.next ? "the newest " : ""}${f.count(answer.hits.length, "hit")}`;
    const hint = address.has("q")
      ? "Searching…"
      : "Find a word, a path or an error in prompts, answers, reasoning, and tools' input and output.";
    render(
      main,
      h("header.heading", h("div.title", h("h1", "Search"), h("span.aside", { role: "status" }, count))),
      searchForm(filters),
      filters.view(filters.menu("kind", kinds)),
      you.role === "member" && h("p.private", "You search only your own text. Other people's is for them and admins."),
      listing.refusalView(),
      !answer && !refusal && h("section.card", nothing(hint)),
      answer && [
        h("section.card", answer.hits.length ? h("ol.hits", answer.hits.map(hitView)) : nothing("No stored text matches.")),
        answer.next && listing.moreButton(),
        command(asCommand(filters)),
        warnings(answer),
      ],
    );
  }

  show();
  if (!address.has("q")) main.querySelector("input")?.focus();
}
