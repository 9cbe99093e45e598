// An interactive session that waits for permission, and is then forked.
import { API, OTLP, workspace, write } from "../rig/cli.mjs";
import * as terminal from "../rig/terminal.mjs";

const first = "Raise the retry limit to 5.";
const second = "Say what has changed.";

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: [
    {
      prompt: first,
      session: "main",
      steps: [
        { tools: [{ name: "bash", args: { command: "echo limit=5 > retry.conf", description: "Write" } }] },
        { text: "The limit is 5." },
      ],
    },
    { prompt: second, session: "main", steps: [{ text: "Only the limit." }] },
  ],
  totals: { sessions: 2, turns: 2, tool_calls: 1 },

  async play() {
    const cwd = workspace("retry", { "retry.conf": "limit=3\n" });
    write(".copilot/config.json", { trusted_folders: [cwd], trustedFolders: [cwd] });
    const env = { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: `${API}/v1`, OTEL_EXPORTER_OTLP_ENDPOINT: OTLP };
    await terminal.open("copilot", ["--no-auto-update", "--model", "gpt-5.4", "-i", first], { cwd, env });
    await terminal.see("Yes");
    await terminal.enter("");
    await terminal.see("The limit is 5.");
    await terminal.enter("/fork");
    await terminal.see("orked");
    await terminal.enter(second);
    await terminal.see("Only the limit.");
    await terminal.enter("/exit");
    await terminal.close();
  },
};
