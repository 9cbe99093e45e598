// One run: its timeline, its status at the cursor, and its explanation.

import { actions } from "./actions.js";
import { ownerOf, statesByName } from "./agents.js";
import { Board, figures, notices, versionOf } from "./board.js";
import { h, render } from "./dom.js";
import { explanation } from "./explain.js";
import * as f from "./format.js";
import { address, follow, read, readBytes, remember, report, url } from "./live.js";
import { card, command, copy, nothing, state, warnings, welcome } from "./parts.js";
import { Timeline, timing } from "./timeline.js";
import { Tour } from "./tour.js";
import { sessionUrl, userFlag, userTag } from "./users.js";
import { privacyNoteOn } from "./viewer.js";

const perfetto = "https://ui.perfetto.dev";
const bodies = ["prompt", "text", "argv", "input", "new_input", "reasoning", "output", "tool_calls"];

// Perfetto takes a trace from the window that opened it, once it answers a ping. The trace stays in the browser.
async function openInPerfetto(selection, title) {
  const tab = open(perfetto);
  if (!tab) throw new Error("The browser blocked Perfetto's tab. Allow pop-ups, or download the trace.");
  const buffer = await readBytes("/api/v1/trace", selection);
  const timer = setInterval(() => (tab.closed ? clearInterval(timer) : tab.postMessage("PING", perfetto)), 100);
  addEventListener("message", function answered({ source, origin, data }) {
    if (source !== tab || origin !== perfetto || data !== "PONG") return;
    clearInterval(timer);
    removeEventListener("message", answered);
    tab.postMessage({ perfetto: { buffer, title } }, perfetto, [buffer]);
  });
}

function heading(selection, status, board) {
  const toPerfetto = () =>
    openInPerfetto(selection, status.selection).then(
      () => report(perfetto),
      (error) => report(perfetto, error),
    );
  const own = selection.session ? selection : { run: status.selection, user: selection.user };
  const workspaces = new Set(status.agents.map((agent) => agent.workspace));
  return h(
    "header.heading",
    h(
      "div",
      h("div.title", h("h1", status.selection), copy(status.selection, "the run's id"), state(status.state)),
      h("p.aside", [...new Set(status.agents.map((agent) => agent.user))].map(userTag), f.joined(...workspaces)),
    ),
    h(
      "div.buttons",
      actions(selection, status, board.isOpen),
      h("a.button", { href: url(selection.session ? "/session" : "/sessions", own) }, selection.session ? "Conversation" : "Sessions"),
      h("a.button", { href: url("/compare", { after: own.session ?? own.run, user: own.user }) }, "Compare"),
      h("a.button", { href: url("/api/v1/trace", selection), download: true }, "Download", h("span.wide", " trace")),
      h("button", { type: "button", onclick: toPerfetto }, h("span.wide", "Open in "), "Perfetto ↗"),
    ),
  );
}

function fact({ name, value }) {
  if (name === "cost_usd") return h("div", h("dt", "cost"), h("dd", f.dollars(value)));
  const text = typeof value === "number" ? f.whole(value) : value === true ? "yes" : value;
  return h("div", h("dt", f.words(name)), h("dd", text, name === "session" && copy(value, "the session's id")));
}

function sliceView({ name, group, start, end, session, key }, agents, details, tour, close) {
  const body = ({ name, value }) =>
    h("section", { key: name }, h("h4", f.words(name), copy(value, `the ${f.words(name)}`)), h("pre.scroll", { tabindex: 0 }, value));
  const texts = details?.filter((d) => bodies.includes(d.name)) ?? [];
  const user = session && ownerOf(agents, session);
  const conversation = sessionUrl(session, { user, key, after: Math.floor(start / 1000) });
  return h(
    "section.slice.scroll",
    { "aria-label": "Selected slice" },
    h(
      "header",
      h("div", h("h3", { "aria-live": "polite" }, name), h("p.aside", f.joined(group, timing(start, end)))),
      h(
        "div.buttons",
        tour?.view(),
        session && h("a.button", { href: conversation }, "Conversation"),
        h("button", { type: "button", onclick: close }, "Close"),
      ),
    ),
    user && privacyNoteOn([{ user }]),
    details && h("dl.facts", details.filter((d) => !bodies.includes(d.name)).map(fact)),
    texts.length > 0 && h("div.bodies", { key }, texts.map(body)),
  );
}

// Any other alert is also a finding, and only that leads to its evidence.
const isOnlyAnAlert = ({ kind }) => ["waiting", "quota", "stop"].includes(kind) || kind.endsWith("_budget");

const micro = (time) => time && Date.parse(time) * 1000;

/** Where on the timeline a finding or an alert shows. */
function placesOf({ instances, since, until }) {
  if (!instances?.length) return [{ start: micro(since), end: micro(until) }];
  return instances.map(({ session, key }) => ({ session, key }));
}

export function start(main) {
  const kind = address.has("session") ? "session" : "run";
  const selection = { [kind]: address.get(kind), user: address.get("user") };
  const atCursor = () => ({ ...selection, at: timeline.cursor && address.get("at") });
  let [status, past, explained, details, drawn, tour] = [];
  // The timeline changes with every frame of a drag. The rest is described again only when it has changed.
  const timeline = new Timeline({ show: showTimeline, select: () => loadDetails(), cursor: () => loadPast() });
  const board = new Board(atCursor, () => versionOf(status), show);
  const [above, middle, below] = [0, 1, 2].map(() =>
    main.appendChild(Object.assign(document.createElement("div"), { className: "stack" })),
  );

  function showTimeline() {
    if (!status?.started) return;
    if (!timeline.scene) return render(middle, card("Timeline", "", nothing("Laying out the timeline…")));
    if (!timeline.scene.count) return render(middle, card("Timeline", "", nothing("This run has nothing to draw.")));
    const slice = timeline.selected && timeline.scene.describe(timeline.selected);
    const own = slice && details?.key === slice.key && details.session === slice.session ? details.list : null;
    const ownTour = tour?.isAt(slice) ? tour : null;
    const panel = slice ? sliceView(slice, status.agents, own, ownTour, () => timeline.select()) : timeline.cursor && ownTour?.view();
    render(middle, card("Timeline", timeline.controls(), timeline.view(), panel));
    timeline.repaint();
  }

  function uncover() {
    if (timeline.selected) timeline.uncover(middle.querySelector(".slice"));
  }

  function beginTour(name, places) {
    if (!places.length) return;
    tour = new Tour(name, places, (place) => {
      timeline.visit(place);
      uncover();
    });
    middle.scrollIntoView({ block: "start" });
    tour.step(0);
  }

  // A link from a conversation asks for its slice to be zoomed to.
  function zoomIfAsked() {
    if (!address.has("zoom")) return;
    remember({ zoom: "" });
    if (!timeline.selected) return;
    middle.scrollIntoView({ block: "start" });
    timeline.visit(timeline.scene.describe(timeline.selected));
  }

  function show() {
    if (!status) return;
    if (!status.started) {
      for (const part of [middle, below]) render(part);
      return render(above, selection.user ? card("Timeline", "", nothing(`${selection.user} has no work here.`)) : welcome());
    }
    document.title = `${status.selection} · hmz`;
    f.cover(status.started, status.last_seen);
    const shown = (timeline.cursor && past) || status;
    const showSlice = ({ session, key }) => beginTour("", [{ session, key }]);
    const showLegs = (kind) => beginTour(`${kind}, longest first`, timeline.scene.legs(kind));
    const showEvidence = (finding) => beginTour(f.words(finding.kind), placesOf(finding));
    const findings = explained?.findings ?? [];
    const alerts = status.alerts.filter((alert) => !explained || isOnlyAnAlert(alert));
    timeline.states = statesByName(shown.agents);
    const back = h("button.link", { type: "button", onclick: () => timeline.moveCursor() }, "Back to the latest");
    render(
      above,
      heading(selection, status, board),
      notices([...alerts, ...findings], explained && timeline.scene.count && showEvidence),
      privacyNoteOn(status.agents),
      figures(shown),
    );
    render(
      below,
      h("h2.part", shown.at ? [`Status at ${f.when(shown.at)}`, back] : "Status"),
      board.view(shown),
      explained && [h("h2.part", "Where the time and the money went"), explanation(explained, showSlice, showLegs)],
      command(f.commandLine("hmz explain", [`--${kind}=${f.quoted(selection.session ?? status.selection)}`, userFlag()], [])),
      warnings(status),
    );
    showTimeline();
  }

  follow(async () => {
    status = await read("/api/v1/status", selection);
    loadDrawing();
    show();
    board.refresh();
  });
  const loadDrawing = follow(
    async () => {
      // Open slices grow with the clock.
      const version = status && `${versionOf(status)} ${["working", "waiting"].includes(status.state) && Math.floor(Date.now() / 2000)}`;
      if (version === drawn) return;
      timeline.load(await read("/page/timeline", selection));
      loadDetails();
      show();
      zoomIfAsked();
      explained = await read("/api/v1/explain", selection);
      const isFirst = !drawn;
      drawn = version;
      show();
      if (isFirst) uncover(); // The findings have pushed the timeline down.
    },
    { rest: 3 },
  );
  const loadPast = follow(
    async () => {
      if (!timeline.cursor && !past) return;
      past = timeline.cursor && (await read("/api/v1/status", atCursor()));
      show();
      board.refresh();
    },
    { rest: 0, every: 60000 },
  );
  const loadDetails = follow(
    async () => {
      if (!timeline.selected) return;
      const { session, key, end } = timeline.scene.describe(timeline.selected);
      if (details?.key === key && details.session === session && details.end === end) return;
      const isNew = details?.key !== key || details.session !== session;
      details = { session, key, end, list: await read("/page/slice", { ...selection, in: session, key }) };
      showTimeline();
      if (isNew) uncover();
    },
    { rest: 0 },
  );
}
