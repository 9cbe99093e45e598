// Drives a CLI over the Agent Client Protocol, in which it asks for approval as it does in a terminal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { record } from "../rig/record.mjs";
import { expectWaiting } from "../rig/waiting.mjs";

/**
 * Sends one prompt in a new session, and allows each call once hmz has shown the wait. It throws if nothing is asked.
 * @param {string} command
 * @param {string[]} args
 * @param {{cwd: string, env: Record<string, string>, prompt: string}} options
 */
export async function converse(command, args, { cwd, env, prompt }) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, timeout: 120_000, killSignal: "SIGKILL" });
  const exited = once(child, "exit");
  child.stderr.on("data", (data) => record("cli.log", data));
  const lines = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let approvals = 0;

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  async function call(method, params) {
    send({ id: method, method, params });
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      record("cli.log", `${line.value}\n`);
      const message = JSON.parse(line.value);
      if (message.method === "session/request_permission") {
        await expectWaiting();
        const { optionId } = message.params.options.find((option) => option.kind === "allow_once");
        send({ id: message.id, result: { outcome: { outcome: "selected", optionId } } });
        approvals++;
      } else if (message.id === method && message.error) {
        throw new Error(`${method}: ${JSON.stringify(message.error)}`);
      } else if (message.id === method) {
        return message.result;
      }
    }
    throw new Error(`${command} ended during ${method}.`);
  }

  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await call("session/new", { cwd, mcpServers: [] });
  await call("session/prompt", { sessionId, prompt: [{ type: "text", text: prompt }] });
  child.stdin.end();
  await exited;
  if (approvals === 0) {
    throw new Error(`${command} asked for no approval.`);
  }
}
