// A session with a subagent and call ids that repeat, which a second process resumes. A third asks for approval.
import { API, run, workspace } from "../rig/cli.mjs";
import { converse } from "./acp.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const third = "Remove the script.";
const shell = (command) => ({ id: "Bash:0", name: "Bash", args: { command } });

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { id: "same", think: "Read the settings.", text: "Reading.", tools: [shell("cat retry.conf")] },
        { id: "same", tools: [{ name: "Agent", args: { subagent_type: "explore", description: "Find the readers", prompt: delegated } }] },
        { id: "same", tools: [shell("echo limit=5 > retry.conf")] },
        { text: "The limit is 5." },
      ],
    },
    {
      prompt: delegated,
      session: "explore",
      steps: [{ tools: [shell("grep -l retry.conf run.sh")] }, { text: "Only run.sh reads it. ".repeat(20) }],
    },
    { prompt: second, session: "main", steps: [{ status: 500 }, { tools: [shell("sh run.sh")] }, { text: "It exits with 2." }] },
    { prompt: third, session: "other", steps: [{ tools: [shell("rm run.sh")] }, { text: "It is gone." }] },
  ],
  totals: { sessions: 2, subagents: 1, turns: 3, tool_calls: 6 },
  unrecorded: ["reasoning"],

  async play() {
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const env = {
      KIMI_MODEL_NAME: "kimi-k2.5",
      KIMI_MODEL_API_KEY: "made-up",
      KIMI_MODEL_BASE_URL: `${API}/v1`,
      KIMI_DISABLE_TELEMETRY: "1",
      KIMI_CODE_NO_AUTO_UPDATE: "1",
    };
    await run("kimi", ["-p", first], { cwd, env });
    await run("kimi", ["--continue", "-p", second], { cwd, env });
    await converse("kimi", ["acp"], { cwd, env, prompt: third });
  },
};
