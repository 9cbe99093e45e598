// A gateway whose main session starts a subagent, is woken by its report, and is given a second prompt.
import { setTimeout as sleep } from "node:timers/promises";
import { API, HOME, run, workspace, write } from "../rig/cli.mjs";

const first = "Make the port configurable.";
const delegated = "Find where the port is used.";
const found = "Only server.sh has it.";
const second = "Check that it still runs.";
const read = (path) => ({ name: "read", args: { path } });
const spawn = { name: "tool_call", args: { id: "sessions_spawn", args: { task: delegated, label: "ports" } } };
const reported = Promise.withResolvers();
const patienceMs = 240_000;

/** @type {import("../rig/types.mjs").Turn} */
const resumed = {
  prompt: second,
  session: "main",
  steps: [{ tools: [{ name: "exec", args: { command: "exit 3" } }] }, { text: "It exits with 3." }],
};

/** @returns {import("../rig/types.mjs").Step} */
function acknowledge() {
  reported.resolve();
  return { text: "Use PORT in server.sh." };
}

/**
 * Starts the gateway, which ends with the box, and waits until it is ready.
 * @param {Record<string, string>} env
 */
async function startGateway(env) {
  let isRunning = false;
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(1000)) {
    // On a busy machine it may give up as it starts.
    if (!isRunning) {
      isRunning = true;
      run("openclaw", ["gateway", "run"], { env, timeoutMs: 0, mayFail: true }).then(() => {
        isRunning = false;
      });
    }
    const response = await fetch("http://127.0.0.1:18789/readyz").catch(() => undefined);
    if (response?.ok) {
      return;
    }
  }
  throw new Error("The gateway did not become ready.");
}

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    // The long file's text is stored compressed.
    { prompt: first, session: "main", steps: [{ text: "Looking.", tools: [read("long.txt")] }, { tools: [spawn] }, { text: "Started." }] },
    { prompt: delegated, session: "ports", steps: [{ think: "Search.", tools: [read("server.sh")], ms: 5000 }, { text: found }] },
    { prompt: found, session: "main", steps: [acknowledge] },
    resumed,
  ],
  // The gateway follows each prompt with a note, which repeats the subagent's task.
  route: (body) => JSON.stringify(body.messages).includes(second) && resumed,
  totals: { sessions: 1, subagents: 1, turns: 3, tool_calls: 4, tool_errors: 1 },

  async play() {
    const cwd = workspace("server", { "server.sh": "echo listening on 8080\n", "long.txt": "a line of words\n".repeat(900) });
    const model = { id: "claude-sonnet-4-6", name: "Sonnet", contextWindow: 200_000, maxTokens: 8000 };
    write(".openclaw/openclaw.json", {
      gateway: { mode: "local", bind: "loopback", auth: { mode: "token", token: "made-up" }, controlUi: { enabled: false } },
      update: { checkOnStart: false },
      plugins: { enabled: false },
      logging: { file: `${HOME}/.record/gateway.log` },
      agents: { defaults: { workspace: cwd, skipBootstrap: true, heartbeat: { every: "0m" }, model: { primary: `mock/${model.id}` } } },
      models: { providers: { mock: { baseUrl: API, apiKey: "made-up", api: "anthropic-messages", models: [model] } } },
    });
    const env = { OPENCLAW_DISABLE_BONJOUR: "1", OPENCLAW_SKIP_CHANNELS: "1" };
    const prompt = (text) => run("openclaw", ["agent", "--agent", "main", "--message", text], { cwd, env });

    await startGateway(env);
    await prompt(first);
    await Promise.race([reported.promise, sleep(patienceMs / 2)]);
    await prompt(second);
  },
};
