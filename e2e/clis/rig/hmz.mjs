// hmz, with a store of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { HOME, run } from "./cli.mjs";
import { record } from "./record.mjs";

const address = "127.0.0.1:14318";

/** @typedef {{path: string, type: string, body: Buffer}} Export One request of OTLP. */

export class Hmz {
  /** @type {Record<string, string>} */
  #env;
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #server;

  /** @param {string} home Where it looks for the agents' files. */
  constructor(home) {
    this.#env = { HOME: home, HMZ_HOME: fs.mkdtempSync("/tmp/hmz-") };
  }

  /** Starts the server, and waits until it is ready. Only one can run at a time. */
  async serve() {
    const options = { env: { ...process.env, ...this.#env }, stdio: ["ignore", "ignore", "pipe"] };
    this.#server = spawn("hmz", ["serve", "--http", address, "--grpc", "127.0.0.1:14317"], options);
    this.#server.stderr.on("data", (data) => record("hmz.log", data));
    while (this.#server.exitCode === null) {
      const response = await fetch(`http://${address}/readyz`).catch(() => undefined);
      if (response?.ok) {
        return;
      }
      await sleep(100);
    }
    throw new Error(`hmz serve ended. See ${HOME}/.record/hmz.log.`);
  }

  async stop() {
    this.#server.kill();
    await once(this.#server, "exit");
    this.#server = undefined;
  }

  /**
   * @param {Export} request
   * @returns {Promise<Response>}
   */
  send({ path, type, body }) {
    return fetch(`http://${address}${path}`, { method: "POST", headers: { "content-type": type }, body });
  }

  /**
   * Returns the status of all work, from the server if it runs.
   * @returns {Promise<any>}
   */
  async status() {
    const server = this.#server ? ["--server", `http://${address}`] : [];
    const output = await run("sh", ["-c", 'hmz status -A --json "$@" 2>>"$0"', `${HOME}/.record/hmz.log`, ...server], { env: this.#env });
    return JSON.parse(output);
  }
}
