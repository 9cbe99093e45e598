// A session with a subagent. Later processes resume it with another provider, which reuses its ids, and compact it.
import { API, OTLP, run, workspace } from "../rig/cli.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const third = "Say what has changed.";
const bash = (command, id) => ({ name: "bash", args: { command, description: command }, ...(id && { id }) });
const task = { agent_type: "general-purpose", name: "finder", description: "Find readers", prompt: delegated, mode: "sync" };

/** @type {import("../rig/types.mjs").Turn} */
const compaction = {
  prompt: "(compaction)",
  session: "compaction",
  only: "files",
  steps: [{ text: "<overview>The limit is 5.</overview>" }],
};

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
          tools: [bash("cat retry.conf"), { name: "view", args: { path: "/home/dev/retry/none" } }],
        },
        { tools: [{ name: "task", args: task }] },
        { tools: [bash("echo limit=5 > retry.conf")] },
        { text: "The limit is 5." },
      ],
    },
    {
      prompt: delegated,
      session: "finder",
      steps: [{ think: "Search.", tools: [bash("grep -l retry.conf run.sh")] }, { text: "Only run.sh." }],
    },
    {
      prompt: second,
      session: "main",
      steps: [
        { status: 500 },
        { id: "msg_relay", think: "Run it.", tools: [bash("sh run.sh", "bash_0")] },
        { id: "msg_relay", tools: [bash("cat run.sh", "bash_0")] },
        { id: "msg_relay", text: "It exits with 2." },
      ],
    },
    compaction,
    { prompt: third, session: "main", steps: [{ text: "The limit." }] },
  ],
  route: (body) => JSON.stringify(body.messages.at(-1)).includes("<overview>") && !JSON.stringify(body).includes(third) && compaction,
  totals: { sessions: 1, subagents: 1, turns: 3, tool_calls: 7, tool_errors: 2 },
  complete: true,

  async play() {
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const copilot = (provider, ...args) =>
      run("copilot", ["--allow-all", "--no-auto-update", ...args], {
        cwd,
        env: { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_API_KEY: "made-up", OTEL_EXPORTER_OTLP_ENDPOINT: OTLP, ...provider },
      });
    const openai = { COPILOT_PROVIDER_BASE_URL: `${API}/v1` };
    const anthropic = {
      COPILOT_PROVIDER_TYPE: "anthropic",
      COPILOT_PROVIDER_BASE_URL: API,
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
    };
    await copilot(openai, "--model", "gpt-5.4", "-p", first);
    await copilot(anthropic, "--model", "claude-sonnet-4.6", "--continue", "-p", second);
    await copilot(openai, "--model", "gpt-5.4", "--continue", "-p", "/compact");
    await copilot(openai, "--model", "gpt-5.4", "--continue", "-p", third);
  },
};
