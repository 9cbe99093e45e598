// A session with a subagent, a workflow, a search and ids that repeat. A second process resumes it, and asks for approval.
import fs from "node:fs";
import path from "node:path";
import { API, HOME, run, workspace, write } from "../rig/cli.mjs";

const first = "Raise the retry limit to 5.";
const delegated = "Find what reads retry.conf.";
const scripted = "Review the limit.";
const second = "Remove the script.";
const shell = (command, more) => ({ id: "bash:0", name: "bash", args: { command, description: "Run a command", ...more } });
const subagent = { name: "subagent", args: { description: "Find the readers", prompt: delegated, run_in_background: false } };
const review = { script: `return await agent(${JSON.stringify(scripted)});`, meta: { name: "review", description: "One review." } };
const escalation = { sandbox_permissions: "danger-full-access", justification: "It deletes a file." };

// The logs tell of these requests, but not of their usage.
/** @type {import("../rig/types.mjs").Turn} */
const title = { prompt: "", session: "title", only: "nowhere", repeat: { text: "The retry limit" } };
/** @type {import("../rig/types.mjs").Turn} */
const search = { prompt: "", session: "search", only: "nowhere", repeat: { text: "Nothing was found." } };

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { id: "same", think: "Read the settings.", text: "Reading.", tools: [shell("cat retry.conf")] },
        { id: "same", tools: [subagent] },
        { id: "same", tools: [shell("echo limit=5 > retry.conf")] },
        { tools: [{ name: "web_search", args: { queries: ["retry limits"] } }] },
        { tools: [{ name: "workflow", args: review }] },
        { text: "The limit is 5." },
      ],
    },
    { prompt: delegated, session: "finder", steps: [{ tools: [shell("grep -l retry.conf run.sh")] }, { text: "Only run.sh." }] },
    { prompt: scripted, session: "reviewer", steps: [{ text: "It is fine." }] },
    { prompt: second, session: "main", steps: [{ status: 500 }, { tools: [shell("rm run.sh", escalation)] }, { text: "It is gone." }] },
  ],
  route: (body) => (body.tools ? body.tools[0].type.startsWith("web_search") && search : title),
  totals: { sessions: 1, subagents: 2, turns: 2, tool_calls: 7 },

  async play() {
    const cwd = workspace("retry", { "retry.conf": "limit=3\n", "run.sh": ". ./retry.conf; exit 2\n" });
    const env = { DEEPSEEK_API_KEY: "made-up", DEEPSEEK_BASE_URL: API, DEEPSEEK_SEARCH_BASE_URL: `${API}/v1` };
    await run("dsh", ["--profile", "headless", first], { cwd, env });

    const [folder] = fs.globSync(".dsh/sessions/*/session-*", { cwd: HOME });
    const frontend = { id: "frontend", name: path.join(import.meta.dirname, "frontend.mjs") };
    write("resume.yml", [{ id: "headless-runner", disabled: true }, { insert: [frontend] }]);
    const resumed = { ...env, SESSION: path.basename(folder), PROMPT: second };
    await run("dsh", ["--profile", "headless", "--patch", path.join(HOME, "resume.yml"), second], { cwd, env: resumed });
  },
};
