// A session with a subagent. Later processes resume it and fork it.
import { API, MODULES, OTLP, run, workspace } from "../rig/cli.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const third = "Say what has changed.";
const bash = (command) => ({ name: "Bash", args: { command } });
const agent = { subagent_type: "general-purpose", description: "Find readers", prompt: delegated, run_in_background: false };

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { think: "Read the settings.", text: "Reading.", tools: [bash("cat retry.conf")] },
        { tools: [{ name: "Agent", args: agent }] },
        { tools: [bash("echo limit=5 > retry.conf")] },
        { text: "The limit is 5." },
      ],
    },
    { prompt: delegated, session: "finder", steps: [{ tools: [bash("grep -l retry.conf run.sh")] }, { text: "Only run.sh." }] },
    { prompt: second, session: "main", steps: [{ status: 500 }, { tools: [bash("sh run.sh")] }, { text: "It exits with 2." }] },
    { prompt: third, session: "fork", steps: [{ text: "The limit." }] },
  ],
  totals: { sessions: 2, subagents: 1, turns: 3, tool_calls: 5, tool_errors: 1 },
  complete: true,

  async play() {
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const env = {
      ANTHROPIC_BASE_URL: API,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      CLAUDE_CODE_ENABLE_TELEMETRY: "1",
      CLAUDE_CODE_ENHANCED_TELEMETRY_BETA: "1",
      OTEL_LOGS_EXPORTER: "otlp",
      OTEL_TRACES_EXPORTER: "otlp",
      OTEL_METRICS_EXPORTER: "otlp",
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_EXPORTER_OTLP_ENDPOINT: OTLP,
    };
    // The command on the PATH needs the package's install script.
    const program = `${MODULES}/@anthropic-ai/claude-code-linux-${process.arch}/claude`;
    const flags = ["--model", "claude-sonnet-4-6", "--permission-mode", "default", "--allowedTools", "Bash"];
    const claude = (...args) => run(program, [...args, ...flags], { cwd, env });
    await claude("-p", first);
    await claude("-p", second, "--continue");
    await claude("-p", third, "--continue", "--fork-session");
  },
};
