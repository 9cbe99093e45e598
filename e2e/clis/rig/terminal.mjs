// Drives a CLI that needs a terminal, through tmux.
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "./cli.mjs";

const patienceMs = 90_000;

/** @param {string[]} args */
const tmux = (...args) => run("tmux", args);

/**
 * Starts a command in a terminal. The other functions act on the one that was opened last.
 * @param {string} command
 * @param {string[]} args
 * @param {{cwd: string, env: Record<string, string>}} options
 */
export async function open(command, args, { cwd, env }) {
  await run("tmux", ["new-session", "-d", "-x", "140", "-y", "50", command, ...args], { cwd, env });
}

/**
 * Waits until the screen shows a text.
 * @param {string} text
 */
export async function see(text) {
  const deadline = Date.now() + patienceMs;
  let screen = "";
  while (!screen.includes(text)) {
    if (Date.now() > deadline) {
      throw new Error(`The screen does not show "${text}":\n${screen}`);
    }
    await sleep(100);
    screen = await tmux("capture-pane", "-p");
  }
}

/**
 * Types a line.
 * @param {string} text
 */
export async function enter(text) {
  await tmux("send-keys", "-l", text);
  // A key that follows at once is taken for part of a paste.
  await sleep(1000);
  await tmux("send-keys", "Enter");
}

/** Gives the command a moment to finish writing, and hangs up on it. */
export async function close() {
  await sleep(3000);
  await run("tmux", ["kill-server"], { mayFail: true });
}
