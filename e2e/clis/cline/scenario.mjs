// A session with a subagent. A second process resumes it in a terminal, with a provider that reuses its ids.
// Only Anthropic's API reasons here: Cline does not save the count of reasoning that an API gives apart.
import fs from "node:fs";
import { API, HOME, run, workspace, write } from "../rig/cli.mjs";
import * as terminal from "../rig/terminal.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const second = "Run the script.";
const shell = (command, id) => ({ name: "run_commands", args: { commands: [command] }, ...(id && { id }) });

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { think: "Read the settings.", text: "Reading.", tools: [shell("cat retry.conf")] },
        { tools: [{ name: "spawn_agent", args: { systemPrompt: "You search.", task: delegated } }] },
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
        { id: "msg_relay", tools: [shell("sh run.sh", "shell_0")] },
        { id: "msg_relay", tools: [shell("cat run.sh", "shell_0")] },
        { id: "msg_relay", text: "It exits with 2." },
      ],
    },
  ],
  totals: { sessions: 1, subagents: 1, turns: 2, tool_calls: 6, tool_errors: 1 },

  async play() {
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const env = { CLINE_NO_AUTO_UPDATE: "1", CLINE_TELEMETRY_DISABLED: "1" };
    const cline = (...args) => run("cline", args, { cwd, env });
    await cline("auth", "-p", "anthropic", "-k", "made-up", "-m", "claude-sonnet-4-6");
    const settings = `${HOME}/.cline/data/settings/providers.json`;
    const providers = JSON.parse(fs.readFileSync(settings, "utf8"));
    providers.providers.anthropic.settings.baseUrl = `${API}/v1`;
    write(settings, providers);
    await cline("--act", "--auto-approve", "true", "--json", first);

    const [session] = fs.readdirSync(`${HOME}/.cline/data/sessions`);
    await cline("auth", "-p", "openai-compatible", "-k", "made-up", "-m", "gpt-5.4", "-b", `${API}/v1`);
    await terminal.open("cline", ["--auto-approve", "true", "-P", "openai-compatible", "-m", "gpt-5.4", "--id", session], { cwd, env });
    await terminal.see("The limit is 5.");
    await terminal.enter(second);
    await terminal.see("It exits with 2.");
    await terminal.close();
  },
};
