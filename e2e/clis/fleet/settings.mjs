// Sets Claude Code, Codex and Gemini CLI up to use the scripted API, and to ask before they run `touch`.
import { API, write } from "../rig/cli.mjs";

export const env = {
  ANTHROPIC_BASE_URL: API,
  ANTHROPIC_AUTH_TOKEN: "made-up",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  MOCK_API_KEY: "made-up",
  GEMINI_API_KEY: "made-up",
  GOOGLE_GEMINI_BASE_URL: API,
  GEMINI_CLI_TRUST_WORKSPACE: "true",
  METADATA_SERVER_DETECTION: "none",
  OTEL_NODE_RESOURCE_DETECTORS: "env,host,process",
};

/** @param {string[]} folders Those to trust. The first is the main checkout. */
export function writeSettings(folders) {
  const projects = Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }]));
  write(".claude.json", { hasCompletedOnboarding: true, projects });
  write(".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="prompt")\n');
  write(
    ".codex/config.toml",
    `model = "gpt-6.2-sol"
model_provider = "local"
approval_policy = "on-request"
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
[projects."${folders[0]}"]
trust_level = "trusted"
`,
  );
  write(".gemini/settings.json", {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: "gemini-api-key" } },
    tools: { useRipgrep: false },
  });
}
