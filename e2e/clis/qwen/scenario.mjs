// A session with a subagent. Later processes resume it with another provider, which reuses its ids, compact it and fork it.
import { API, OTLP, run, workspace, write } from "../rig/cli.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const third = "Say what has changed.";
const shell = (command, id) => ({ name: "run_shell_command", args: { command }, ...(id && { id }) });
const agent = { subagent_type: "general-purpose", description: "Find readers", prompt: delegated, run_in_background: false };

/** @type {import("../rig/types.mjs").Turn} */
const compaction = { prompt: "(compaction)", session: "compaction", steps: [{ text: "<state_snapshot>The limit is 5.</state_snapshot>" }] };

/** @type {import("../rig/types.mjs").Turn} */
const memory = { prompt: "", session: "memory", repeat: { text: "Nothing to remember." } };

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        {
          think: "Read the settings.",
          text: "Reading.",
          tools: [shell("cat retry.conf"), { name: "read_file", args: { file_path: "/home/dev/retry/none" } }],
        },
        { tools: [{ name: "agent", args: agent }] },
        { tools: [shell("echo limit=5 > retry.conf")] },
        { text: "The limit is 5." },
      ],
    },
    {
      prompt: delegated,
      session: "finder",
      steps: [{ think: "Search.", tools: [shell("grep -l retry.conf run.sh")] }, { text: "Only run.sh." }],
    },
    {
      prompt: second,
      session: "main",
      steps: [
        { status: 500 },
        { id: "msg_relay", tools: [shell("sh run.sh", "shell_0")] },
        { id: "msg_relay", tools: [shell("cat run.sh", "shell_0")] },
        { id: "msg_relay", text: "It exits with 2." },
      ],
    },
    compaction,
    { prompt: third, session: "fork", steps: [{ text: "The limit." }] },
  ],
  route(body) {
    const text = JSON.stringify(body);
    if (text.includes("managed memory extraction subagent")) {
      return memory;
    }
    return text.includes("state_snapshot") && !text.includes(third) && compaction;
  },
  unrecordedInFiles: ["cache_write"],
  totals: { sessions: 2, subagents: 1, turns: 3, tool_calls: 7, tool_errors: 2 },
  complete: true,

  async play() {
    write(".qwen/settings.json", { privacy: { usageStatisticsEnabled: false }, general: { enableAutoUpdate: false } });
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const telemetry = {
      QWEN_TELEMETRY_ENABLED: "true",
      QWEN_TELEMETRY_OTLP_ENDPOINT: OTLP,
      QWEN_TELEMETRY_OTLP_PROTOCOL: "http",
      OTEL_NODE_RESOURCE_DETECTORS: "env,host,process",
    };
    const qwen = (provider, ...args) => run("qwen", ["--approval-mode", "yolo", ...args], { cwd, env: { ...telemetry, ...provider } });
    const openai = { OPENAI_API_KEY: "made-up", OPENAI_BASE_URL: `${API}/v1`, OPENAI_MODEL: "qwen3-coder-plus" };
    const anthropic = { ANTHROPIC_API_KEY: "made-up", ANTHROPIC_BASE_URL: API, ANTHROPIC_MODEL: "claude-sonnet-4-6" };
    await qwen(openai, "--auth-type", "openai", "-p", first);
    await qwen(anthropic, "--auth-type", "anthropic", "--continue", "-p", second);
    await qwen(openai, "--auth-type", "openai", "--continue", "-p", "/compress");
    await qwen(openai, "--auth-type", "openai", "--continue", "--fork-session", "-p", third);
  },
};
