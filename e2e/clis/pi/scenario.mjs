// A subagent of pi's own extension, a resume with another provider, and a fork, in a folder of the user's choice.
import fs from "node:fs";
import { API, HOME, MODULES, run, workspace, write } from "../rig/cli.mjs";

const first = "Rename greet to hello.";
const delegated = "Find the uses of greet.";
const resumed = "Write a changelog entry.";
const forked = "Try another name.";
const bash = (command) => ({ id: "call_0", name: "bash", args: { command } });

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      // The ids are those of a gateway that gives everything the same one.
      steps: [
        { id: "msg_relay", think: "Look first.", tools: [bash("cat lib.sh"), bash("exit 3")] },
        { status: 500 },
        { id: "msg_relay", tools: [{ name: "subagent", args: { agent: "scout", task: delegated } }] },
        { id: "msg_relay", text: "Renamed." },
      ],
    },
    { prompt: delegated, session: "scout", steps: [{ tools: [bash("grep -l greet *")] }, { text: "Only lib.sh." }] },
    { prompt: resumed, session: "main", steps: [{ think: "One line.", tools: [bash("echo hello > CHANGES")] }, { text: "Written." }] },
    { prompt: forked, session: "fork", steps: [{ text: "How about salute?" }] },
  ],
  totals: { sessions: 2, subagents: 1, turns: 3, tool_calls: 5, tool_errors: 1 },

  async play() {
    const sessions = `${HOME}/sessions`;
    write(".pi/agent/models.json", { providers: { anthropic: { baseUrl: API }, openai: { baseUrl: `${API}/v1` } } });
    write(".pi/agent/settings.json", {
      enableInstallTelemetry: false,
      retry: { provider: { maxRetries: 0 } },
      sessionDir: "~/sessions",
      extensions: [`${MODULES}/@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts`],
    });
    write(".pi/agent/agents/scout.md", "---\nname: scout\ndescription: Finds things\nmodel: anthropic/claude-haiku-4-5\n---\nSearch.\n");
    const cwd = workspace("greeter", { "lib.sh": "greet() { echo hi; }\n" });
    const env = { PI_OFFLINE: "1", PI_TELEMETRY: "0", ANTHROPIC_API_KEY: "made-up", OPENAI_API_KEY: "made-up" };

    await run("pi", ["--model", "anthropic/claude-sonnet-4-6", "-p", first], { cwd, env });
    await run("pi", ["--model", "openai/gpt-5.4", "--continue", "-p", resumed], { cwd, env });
    const [original] = fs.globSync(`${sessions}/*.jsonl`);
    await run("pi", ["--model", "anthropic/claude-sonnet-4-6", "--fork", original, "-p", forked], { cwd, env });
  },
};
