// @ts-check
// Written by hmz setup opencode, and removed by its --undo. It tells hmz when a session waits
// for approval, and carries out hmz send and hmz stop. It serves opencode 1 and 2.

import { execFile } from "node:child_process";
import { watch } from "node:fs";

const command = ["hmz", "hook", "opencode"];

// opencode does not tell when a session is closed, so one that is idle for this long is let go.
const idleMs = 60 * 60_000;

/**
 * @typedef {object} Host What each version of opencode does in its own way.
 * @property {string} directory
 * @property {(id: string) => Promise<{parent?: string, directory: string}>} describe
 * @property {(id: string, text: string) => Promise<unknown>} prompt
 * @property {(id: string) => Promise<unknown>} interrupt
 */

/** @typedef {{mailbox?: string, message?: string, interrupt?: boolean}} Reply */

/**
 * Calls the hook. Any failure is an empty reply.
 * @param {object} payload
 * @returns {Promise<Reply>}
 */
function callHook(payload) {
  const printed = new Promise((resolve) => {
    const child = execFile(command[0], command.slice(1), { timeout: 5000, windowsHide: true }, (_, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
  return printed.then((text) => JSON.parse(text)).catch(() => ({}));
}

class Bridge {
  /** @type {Map<string, string>} The top-level session of each. It is empty for another folder's. */
  #roots = new Map();
  /** @type {Set<string>} */
  #created = new Set();
  /** @type {Set<string>} */
  #busy = new Set();
  /** @type {Map<string, {close: () => void}>} */
  #watchers = new Map();
  /** @type {Map<string, ReturnType<typeof setTimeout>>} */
  #timers = new Map();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  /**
   * Takes one of opencode's events, and never keeps opencode waiting.
   * @param {string} type
   * @param {any} data
   */
  take(type, data) {
    const id = data?.sessionID;
    const status = type === "session.status" ? data.status?.type : type.match(/^session\.execution\.(\w+)/)?.[1];
    if (!id) return;
    if (type === "session.created") {
      this.#created.add(id);
    } else if (status) {
      this.#later(() => (["busy", "retry", "started"].includes(status) ? this.#begin(id) : this.#rest(id)));
    } else if (type === "permission.asked") {
      const subject = data.metadata?.command ?? (data.patterns ?? data.resources ?? []).join("; ");
      const call = { request_id: data.id, tool_name: data.permission ?? data.action, tool_input: { command: subject } };
      this.#later(() => this.#call("PermissionRequest", id, call));
    } else if (type === "permission.replied") {
      this.#later(() => this.#call("PermissionAnswered", id, { request_id: data.requestID }));
    } else if (type === "tool.ended" && /edit|write|patch/.test(data.tool)) {
      this.#later(() => this.#call("PostToolUse", id, { tool_name: data.tool, tool_input: data.input }));
    }
  }

  /** @param {() => Promise<unknown>} step */
  #later(step) {
    this.#queue = this.#queue.then(step).catch(() => {});
  }

  /**
   * @param {string} id
   * @returns {Promise<string>}
   */
  async #rootOf(id) {
    if (!this.#roots.has(id)) {
      const { parent, directory } = await this.#host.describe(id);
      const own = directory === this.#host.directory ? id : "";
      this.#roots.set(id, parent ? await this.#rootOf(parent) : own);
    }
    return this.#roots.get(id) ?? "";
  }

  /**
   * Calls the hook for a session, and does what it says.
   * @param {string} event
   * @param {string} id
   * @param {object} [more]
   * @returns {Promise<Reply>}
   */
  async #call(event, id, more) {
    const root = await this.#rootOf(id);
    if (!root) return {};
    const agent = id === root ? undefined : id;
    const reply = await callHook({ hook_event_name: event, session_id: root, agent_id: agent, cwd: this.#host.directory, ...more });
    if (reply.interrupt) await this.#host.interrupt(id);
    if (reply.message) await this.#host.prompt(id, reply.message);
    return reply;
  }

  /** @param {string} id */
  async #begin(id) {
    if (this.#busy.has(id)) return;
    this.#busy.add(id);
    if ((await this.#rootOf(id)) !== id) return;
    clearTimeout(this.#timers.get(id));
    const isNew = this.#created.delete(id);
    const { mailbox } = await this.#call(isNew ? "SessionStart" : "UserPromptSubmit", id, isNew ? { source: "startup" } : {});
    if (!mailbox) return;
    this.#watchers.get(id)?.close();
    const watcher = watch(mailbox, { persistent: false }, (_, name) => name?.endsWith(".letter") && this.#later(() => this.#readMail(id)));
    watcher.on("error", () => {});
    this.#watchers.set(id, watcher);
  }

  /** @param {string} id */
  async #rest(id) {
    this.#busy.delete(id);
    if (!this.#watchers.has(id)) return;
    const release = () => {
      this.#watchers.get(id)?.close();
      this.#watchers.delete(id);
      return this.#call("SessionEnd", id);
    };
    clearTimeout(this.#timers.get(id));
    this.#timers.set(id, setTimeout(() => this.#later(release), idleMs).unref());
  }

  /** @param {string} root */
  async #readMail(root) {
    const subagents = [...this.#busy].filter((id) => id !== root && this.#roots.get(id) === root);
    for (const id of [...subagents, root]) {
      await this.#call("Mail", id);
    }
  }
}

export default {
  id: "hmz",

  /**
   * opencode 1 calls this.
   * @param {any} context
   */
  async server({ client, directory }) {
    const bridge = new Bridge({
      directory,
      describe: async (id) => ({ parent: (await client.session.get({ path: { id } })).data?.parentID, directory }),
      prompt: (id, text) => client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } }),
      interrupt: (id) => client.session.abort({ path: { id } }),
    });
    return {
      event: async (/** @type {any} */ { event }) => bridge.take(event.type, event.properties),
      "tool.execute.after": async (/** @type {any} */ call) => bridge.take("tool.ended", { ...call, input: call.args }),
    };
  },

  /**
   * opencode 2 calls this. So does 1, with a context that has no events.
   * @param {any} context
   */
  async setup({ event, session, location, tool }) {
    if (!event) return;
    const bridge = new Bridge({
      directory: location.directory,
      describe: async (sessionID) => {
        const found = await session.get({ sessionID });
        return { parent: found.parentID, directory: found.location.directory };
      },
      prompt: (sessionID, text) => session.prompt({ sessionID, text }),
      interrupt: (sessionID) => session.interrupt({ sessionID }),
    });
    await tool.hook("execute.after", (/** @type {any} */ call) => bridge.take("tool.ended", call));
    const follow = async () => {
      for await (const { type, data } of event.subscribe()) {
        bridge.take(type, data);
      }
    };
    follow().catch(() => {});
  },
};
