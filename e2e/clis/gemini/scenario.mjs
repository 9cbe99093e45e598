// A session with automatic routing and a subagent, which a second process resumes with a fixed model.
import { API, OTLP, run, workspace, write } from "../rig/cli.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const shell = (command) => ({ name: "run_shell_command", args: { command } });

/** @type {import("../rig/types.mjs").Turn} */
const router = { prompt: "", session: "router", only: "otlp", repeat: { text: '{"complexity_reasoning":"Long.","complexity_score":80}' } };

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { think: "Read the settings.", text: "Reading.", tools: [{ name: "read_file", args: { file_path: "retry.conf" } }] },
        { tools: [{ name: "invoke_agent", args: { agent_name: "generalist", prompt: delegated } }] },
        { tools: [shell("echo limit=5 > retry.conf")] },
        { text: "The limit is 5." },
      ],
    },
    {
      prompt: delegated,
      session: "generalist",
      steps: [
        { think: "Search.", tools: [shell("grep -l retry.conf run.sh")] },
        { tools: [{ name: "complete_task", args: { result: { response: "Only run.sh." } } }] },
      ],
    },
    { prompt: second, session: "main", steps: [{ status: 500 }, { tools: [shell("sh run.sh")] }, { text: "It exits with 2." }] },
  ],
  route: (body) => JSON.stringify(body.generationConfig).includes("complexity_score") && router,
  totals: { sessions: 1, subagents: 1, turns: 2, tool_calls: 6 },
  complete: true,

  async play() {
    write(".gemini/settings.json", {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
      tools: { useRipgrep: false },
      telemetry: { enabled: true, target: "local", otlpProtocol: "http", otlpEndpoint: OTLP },
    });
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const env = {
      GEMINI_API_KEY: "made-up",
      GOOGLE_GEMINI_BASE_URL: API,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      METADATA_SERVER_DETECTION: "none",
      OTEL_NODE_RESOURCE_DETECTORS: "env,host,process",
    };
    await run("gemini", ["--approval-mode", "yolo", "-p", first], { cwd, env });
    await run("gemini", ["--approval-mode", "yolo", "--resume", "latest", "-m", "gemini-2.5-pro", "-p", second], { cwd, env });
  },
};
