// The scripted model API, which keeps a ledger of the tokens that it bills.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "./listen.mjs";
import anthropic from "./protocols/anthropic.mjs";
import chat from "./protocols/chat.mjs";
import gemini from "./protocols/gemini.mjs";
import responses from "./protocols/responses.mjs";
import { record } from "./record.mjs";

/** @import { ServerResponse } from "node:http" */
/** @import { Entry, Protocol, Scenario, Step, Turn, Usage } from "./types.mjs" */

const protocols = [anthropic, chat, gemini, responses];
const cacheBlock = 128;

/**
 * Lists what the user, or another agent, said in a request of any protocol.
 * @param {any} body
 * @returns {string[]}
 */
function prompts(body) {
  if (typeof body.input === "string") {
    return [body.input];
  }
  return (body.input ?? body.messages ?? body.contents ?? []).flatMap((message) => {
    if (message.type === "agent_message") {
      return [JSON.stringify(message)];
    }
    if (message.role !== "user") {
      return [];
    }
    const content = message.content ?? message.parts ?? [];
    return typeof content === "string" ? [content] : content.map((part) => part.text ?? "");
  });
}

/** @param {string} prefix */
function uniqueId(prefix) {
  return prefix + randomBytes(12).toString("hex");
}

/**
 * @param {ServerResponse} response
 * @param {number} status
 * @param {object} body
 */
function sendJSON(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify(body));
}

/**
 * @param {ServerResponse} response
 * @param {Iterable<any>} events
 */
async function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    if (event.type) {
      response.write(`event: ${event.type}\n`);
    }
    response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    await sleep(10);
  }
  response.end();
}

export class ScriptedAPI {
  /** @type {Entry[]} */
  ledger = [];
  /** @type {Scenario} */
  #scenario;
  /** @type {Map<Turn, number>} How many of its steps each turn has played. */
  #played = new Map();
  /** @type {Map<string, number>} The size of the last prompt, by session and model. */
  #contexts = new Map();
  /** @type {string[]} */
  #unscripted = [];
  #requests = 0;

  /** @param {Scenario} scenario */
  constructor(scenario) {
    this.#scenario = scenario;
  }

  /** @param {string} url */
  listen(url) {
    return listen(url, (request, body, response) => this.#serve(request.url, body, response));
  }

  /**
   * Lists where the CLI left the script.
   * @returns {string[]}
   */
  problems() {
    const unfinished = this.#scenario.script.filter((turn) => (this.#played.get(turn) ?? 0) < turn.steps?.length);
    const describe = (turn) => `"${turn.prompt}" played ${this.#played.get(turn) ?? 0} of ${turn.steps.length} steps`;
    return [...this.#unscripted, ...unfinished.map(describe)];
  }

  /**
   * @param {string} url
   * @param {Buffer} raw
   * @param {ServerResponse} response
   */
  async #serve(url, raw, response) {
    const name = `requests/${String(++this.#requests).padStart(3, "0")}.json`;
    const [path] = url.split("?");
    const protocol = protocols.find((candidate) => candidate.path.test(path));
    const body = protocol ? JSON.parse(raw) : undefined;
    record(name, JSON.stringify({ url, body }));
    if (!protocol) {
      return sendJSON(response, 404, {});
    }

    const { turn, step } = this.#next(body, name);
    await sleep(step.ms ?? 200);
    if (step.status) {
      const error = { code: step.status, type: "server_error", status: "UNAVAILABLE", message: "The script fails this request." };
      response.setHeader("retry-after", "1");
      return sendJSON(response, step.status, { type: "error", error });
    }

    const model = body.model ?? path.match(/models\/([^:]+)/)[1];
    const usage = this.#bill(protocol, turn, step, model);
    const tools = (step.tools ?? []).map((tool) => ({ id: uniqueId(protocol.callPrefix), ...tool }));
    const answer = { ...step, id: step.id ?? uniqueId(protocol.responsePrefix), model, tools, usage };
    response.setHeader("request-id", uniqueId("req_"));
    response.setHeader("x-request-id", uniqueId("req_"));
    if (body.stream || path.includes(":stream")) {
      return sendEvents(response, protocol.stream(answer));
    }
    return sendJSON(response, 200, protocol.whole(answer));
  }

  /**
   * Takes the step that answers a request. One that is not in the script is answered too, so that the CLI ends.
   * @param {any} body
   * @param {string} name The request's file in the record.
   * @returns {{turn: Turn, step: Step}}
   */
  #next(body, name) {
    const { script, route } = this.#scenario;
    const asked = prompts(body).map((text) => script.findLast((turn) => text.includes(turn.prompt)));
    const turn = route?.(body) || asked.findLast(Boolean) || { prompt: "", session: "" };
    const played = this.#played.get(turn) ?? 0;
    this.#played.set(turn, played + 1);
    const step = turn.repeat ?? turn.steps?.[played];
    if (!step) {
      this.#unscripted.push(`${name} is not in the script`);
      return { turn, step: { text: "Done." } };
    }
    return { turn, step: typeof step === "function" ? step(body) : step };
  }

  /**
   * Makes up a request's counts, and enters them in the ledger. A session's prompt grows, and its last one is in the cache.
   * @param {Protocol} protocol
   * @param {Turn} turn
   * @param {Step} step
   * @param {string} model
   * @returns {Usage}
   */
  #bill(protocol, turn, step, model) {
    // Each request has counts of its own, so that one that is lost cannot hide behind one that is counted twice.
    const nth = this.ledger.length + 1;
    const context = `${turn.session} ${model} ${turn.only}`;
    const last = this.#contexts.get(context) ?? 0;
    const prompt = (last || 3000) + 300 + 37 * nth;
    this.#contexts.set(context, prompt);

    const cache_read = last - (last % cacheBlock);
    const cache_write = protocol.writesCache ? prompt - cache_read - 3 - nth : 0;
    const reasoning = protocol.countsReasoning && step.think ? 40 + 7 * nth : 0;
    const usage = { input: prompt - cache_read - cache_write, cache_read, cache_write, output: reasoning + 25 + 11 * nth, reasoning };
    const entry = { model, prompt: turn.prompt, only: turn.only, ...usage };
    this.ledger.push(entry);
    record("ledger.jsonl", `${JSON.stringify(entry)}\n`);
    return usage;
  }
}
