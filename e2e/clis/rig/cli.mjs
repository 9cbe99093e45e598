// What a scenario uses to set a CLI up and run it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { record } from "./record.mjs";

/** The scripted model API. */
export const API = "http://127.0.0.1:8099";
/** Where to send telemetry, over HTTP. */
export const OTLP = "http://127.0.0.1:4318";
export const HOME = process.env.HOME;
/** Where the CLI is installed. Its commands are on the PATH. */
export const MODULES = "/home/cli/node_modules";

/** Throws unless the home is the box's, and loopback is the only network. */
export function requireBox() {
  if (HOME !== "/home/dev" || Object.keys(os.networkInterfaces()).some((name) => name !== "lo")) {
    throw new Error("This runs only inside the box. Use `make clis`.");
  }
}

/**
 * Writes a file, and the folders above it.
 * @param {string} name A path from the home.
 * @param {string | object} content An object is written as JSON.
 */
export function write(name, content) {
  const file = path.resolve(HOME, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
}

/**
 * Makes a git repository in the home, and returns its path.
 * @param {string} name
 * @param {Record<string, string>} files
 * @returns {string}
 */
export function workspace(name, files) {
  const cwd = path.join(HOME, name);
  for (const [file, content] of Object.entries(files)) {
    write(path.join(cwd, file), content);
  }
  execFileSync("git", ["init", "-q", "-b", "main"], { cwd });
  execFileSync("git", ["add", "."], { cwd });
  execFileSync("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "-qm", "Begin"], { cwd });
  return cwd;
}

/**
 * Runs a command with no input, and returns what it printed. It throws if the command fails.
 * @param {string} command
 * @param {string[]} args
 * @param {{cwd?: string, env?: Record<string, string>, timeoutMs?: number, mayFail?: boolean}} [options]
 * @returns {Promise<string>}
 */
export async function run(command, args, { cwd = HOME, env, timeoutMs = 180_000, mayFail = false } = {}) {
  record("cli.log", `$ ${command} ${args.join(" ")}\n`);
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, PWD: cwd, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: timeoutMs,
    killSignal: "SIGKILL",
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (data) => {
      output += data;
      record("cli.log", data);
    });
  }
  const closed = new Promise((resolve) => child.on("close", resolve));
  const [status, signal] = await once(child, "exit");
  // A daemon that the command started can hold its output open.
  await Promise.race([closed, sleep(1000)]);
  if (status !== 0 && !mayFail) {
    throw new Error(`${command} ended with ${signal ?? status}:\n${output.slice(-2000)}`);
  }
  return output;
}
