// @ts-check
// What the board and the dialog know of a status's agents.

/**
 * These are as in schemas/json/status.json.
 * @typedef {{key: string, name: string, user?: string, state: string, title?: string, run?: string, project?: string, checkout?: string,
 *   branch?: string, pane?: string, sessions: {id: string, title?: string}[]}} Agent
 */

/** The states of agents and sessions, the most urgent first. */
export const states = ["waiting", "working", "stale", "failed", "idle", "ended"];

/** @param {string} state */
export const isAtRest = (state) => state === "idle" || state === "ended";

/** @param {string} state */
export const isInTurn = (state) => state === "waiting" || state === "working" || state === "stale";

/**
 * The most urgent state of the agents of each name.
 * @param {Agent[]} agents
 */
export function statesByName(agents) {
  const urgentLast = agents.toSorted((a, b) => states.indexOf(b.state) - states.indexOf(a.state));
  return new Map(urgentLast.map((agent) => [agent.name, agent.state]));
}

/**
 * Whether a row stands for a target of the control API. Outside a run, several rows may have one name.
 * @param {Agent} agent
 * @param {{agent: string, run: string, session: string}} target
 */
export function covers(agent, target) {
  if (target.agent !== agent.name || target.run !== (agent.run ?? "")) return false;
  if (agent.run || !agent.checkout) return true;
  return agent.sessions.some((session) => session.id === target.session);
}

/**
 * The parameters that select a row's feed.
 * @param {Agent} agent
 * @param {{session?: string | null, at?: string | null}} selection The view's own.
 */
export function feedSelection(agent, selection) {
  const own = { agent: agent.name, user: agent.user, at: selection.at };
  if (agent.run && !selection.session) return { ...own, run: agent.run };
  if (!agent.run && agent.checkout) return { ...own, session: agent.sessions[0].id };
  return { ...selection, ...own };
}

/**
 * The user of a session, if the agents tell it.
 * @param {Agent[]} agents
 * @param {string} session
 */
export function ownerOf(agents, session) {
  const holders = agents.filter((agent) => agent.sessions.some(({ id }) => session === id || session.startsWith(`${id}/`)));
  const users = new Set((holders.length ? holders : agents).map((agent) => agent.user));
  return users.size === 1 ? [...users][0] : undefined;
}

/**
 * Keeps the server's order, except that each open row stays where it was.
 * @param {Agent[]} agents
 * @param {string[]} formerKeys In the order last shown.
 * @param {(key: string) => boolean} isOpen
 */
export function withOpenRowsInPlace(agents, formerKeys, isOpen) {
  const held = new Map(agents.filter(({ key }) => isOpen(key) && formerKeys.includes(key)).map((agent) => [agent.key, agent]));
  const ordered = agents.filter(({ key }) => !held.has(key));
  for (const [place, key] of formerKeys.entries()) {
    const agent = held.get(key);
    if (agent) ordered.splice(place, 0, agent);
  }
  return ordered;
}
