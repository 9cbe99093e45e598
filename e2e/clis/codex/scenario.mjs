// A session with a subagent, which a second process resumes.
import { API, OTLP, run, workspace, write } from "../rig/cli.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const shell = (cmd) => ({ name: "exec", namespace: "functions", input: `text(await tools.exec_command(${JSON.stringify({ cmd })}));` });
const collaborate = (name, args) => ({ name, namespace: "collaboration", args });
const exporter = (signal) => `{ otlp-http = { endpoint = "${OTLP}/v1/${signal}", protocol = "binary" } }`;

const settings = `
model = "gpt-6.2-sol"
model_provider = "local"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.local]
name = "local"
base_url = "${API}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
api_key_model_discovery = false

[otel]
log_user_prompt = true
exporter = ${exporter("logs")}
trace_exporter = ${exporter("traces")}
`;

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { think: "Read the settings.", text: "Reading.", tools: [shell("cat retry.conf")] },
        { tools: [collaborate("spawn_agent", { task_name: "finder", message: delegated, fork_turns: "none" })] },
        { tools: [collaborate("wait_agent", { timeout_ms: 30_000 })] },
        { text: "The limit is 5." },
      ],
    },
    { prompt: delegated, session: "finder", steps: [{ tools: [shell("sleep 2; grep -l retry.conf run.sh")] }, { text: "Only run.sh." }] },
    { prompt: second, session: "main", steps: [{ status: 500 }, { tools: [shell("sh run.sh")] }, { text: "It exits with 2." }] },
  ],
  totals: { sessions: 1, subagents: 1, turns: 2, tool_calls: 5 },
  complete: true,

  async play() {
    write(".codex/config.toml", settings);
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const codex = (...args) => run("codex", ["exec", ...args], { cwd, env: { MOCK_API_KEY: "made-up" } });
    await codex(first);
    await codex("resume", "--last", second);
  },
};
