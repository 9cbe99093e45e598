// Three Claude Codes in three worktrees, Codex and Gemini CLI each stop at an approval prompt.
// After a bare `hmz setup`, and with no server started, status must show what each waits for.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ScriptedAPI } from "../rig/api.mjs";
import { API, HOME, MODULES, requireBox, run, workspace } from "../rig/cli.mjs";
import * as terminal from "../rig/terminal.mjs";
import { env, writeSettings } from "./settings.mjs";

/**
 * Has the model ask for the command that its prompt names.
 * @param {any} body A request to the API.
 * @returns {import("../rig/types.mjs").Step}
 */
function answer(body) {
  const text = JSON.stringify(body.input ?? body.messages ?? body.contents);
  const command = /Run (touch \w+)/.exec(text)?.[1];
  const hasTools = body.tools?.length > 0 || text.includes("additional_tools");
  if (!command || !hasTools || text.includes("single-line task title")) {
    return { text: "A title" };
  }
  if (body.contents) {
    return { tools: [{ name: "run_shell_command", args: { command } }] };
  }
  if (body.messages) {
    return { tools: [{ name: "Bash", args: { command } }] };
  }
  return { tools: [{ name: "exec", namespace: "functions", input: `text(await tools.exec_command({cmd: "${command}"}));` }] };
}

/**
 * Asks for the status until a check of its rows passes, and tells how many milliseconds that took.
 * @param {(rows: any[]) => boolean} check
 * @returns {Promise<number>}
 */
async function until(check) {
  const began = Date.now();
  while (!check(JSON.parse(await run("sh", ["-c", "hmz status --json 2>/dev/null || echo {}"], { cwd: shop })).agents ?? [])) {
    assert(Date.now() - began < 30_000, await run("hmz", ["status"], { cwd: shop }));
    await sleep(50);
  }
  return Date.now() - began;
}

requireBox();
const shop = workspace("shop", { "a.txt": "a\n" });
for (const branch of ["pay", "cart"]) {
  await run("git", ["worktree", "add", "-q", `../${branch}`, "-b", branch], { cwd: shop });
}
writeSettings([shop, `${HOME}/pay`, `${HOME}/cart`]);
// The package's install script would have made this link.
fs.mkdirSync(`${HOME}/bin`);
fs.symlinkSync(`${MODULES}/@anthropic-ai/claude-code-linux-${process.arch}/claude`, `${HOME}/bin/claude`);
process.env.PATH = `${HOME}/bin:${process.env.PATH}`;
await new ScriptedAPI({ script: [], route: () => ({ prompt: "", session: "any", repeat: answer }) }).listen(API);
await run("hmz", ["setup"]);

const claude = { cli: "claude", args: ["--permission-mode", "manual"], ready: "for shortcuts", asks: "Do you want to proceed?" };
const sessions = [
  { ...claude, folder: "shop" },
  { ...claude, folder: "pay" },
  { ...claude, folder: "cart" },
  { cli: "codex", folder: "shop", ready: "Ask Codex", asks: "Would you like to run" },
  { cli: "gemini", folder: "pay", ready: "Type your message", asks: "Allow execution" },
];
for (const { cli, args = [], folder, ready, asks } of sessions) {
  const command = `touch ${cli}_${folder}`;
  await terminal.open(cli, args, { cwd: `${HOME}/${folder}`, env });
  if (cli === "codex") {
    await terminal.see("Trust all");
    await terminal.enter("2");
  }
  await terminal.see(ready);
  await terminal.enter(`Run ${command}`);
  await terminal.see(asks);
  const isIt = (row) => row.state === "waiting" && row.waiting_for.includes(command) && row.checkout === `${HOME}/${folder}` && row.pane;
  console.log(`ok   ${cli} in ${folder} showed as waiting ${await until((rows) => rows.some(isIt))} ms after its prompt was seen`);
}
console.log(await run("hmz", ["status"], { cwd: shop }));
await until((rows) => rows.filter((row) => row.state === "waiting").length === sessions.length);

await terminal.close();
console.log(`ok   none waited ${await until((rows) => rows.every((row) => row.state !== "waiting"))} ms after their terminals closed`);
process.exit(0);
