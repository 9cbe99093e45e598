/**
 * @typedef {object} Scenario The default export of a scenario's file.
 * @property {Turn[]} script What the model answers. Every step must be asked for.
 * @property {() => Promise<void>} play Sets the CLI up and runs it, with the functions of cli.mjs.
 * @property {(body: any) => Turn | false | undefined} [route] Picks the turn of a request that no prompt tells, such as one for a title.
 * @property {Record<string, number>} totals What `totals` in `hmz status --json` must hold: sessions, subagents, turns, tool_calls...
 * @property {boolean} [complete] The telemetry has every request, so it is checked by itself too.
 * @property {("reasoning" | "cache_write" | "requests")[]} [unrecorded] What the CLI does not count. Such cache writes are expected as input.
 * @property {("reasoning" | "cache_write" | "requests")[]} [unrecordedInFiles] What only its telemetry counts.
 */

/**
 * @typedef {object} Turn The answers to one prompt. A request belongs to the turn whose prompt is the last among its user's messages.
 * @property {string} prompt
 * @property {string} session Any name. The turns of a session share a growing context, and its cache.
 * @property {(Step | ((body: any) => Step))[]} [steps] One for each request, in order.
 * @property {Step} [repeat] The answer to any number of requests, in place of steps.
 * @property {"otlp" | "files" | "nowhere"} [only] Where the CLI reports these requests, if not in both its files and its telemetry.
 */

/**
 * @typedef {object} Step One answer.
 * @property {string} [text]
 * @property {string} [think] Reasoning, which is also billed.
 * @property {Tool[]} [tools]
 * @property {number} [status] Fails with this HTTP status.
 * @property {number} [ms] The delay before the answer.
 * @property {string} [id] The response's id, in place of a unique one.
 */

/**
 * @typedef {object} Tool A call that the model asks for.
 * @property {string} name
 * @property {object} [args]
 * @property {string} [input] Free text in place of args, in the Responses API.
 * @property {string} [namespace] In the Responses API.
 * @property {string} [id] In place of a unique one.
 */

/**
 * @typedef {object} Usage Counts that do not overlap, except that output includes reasoning.
 * @property {number} input
 * @property {number} cache_read
 * @property {number} cache_write
 * @property {number} output
 * @property {number} reasoning
 */

/** @typedef {Usage & {model: string, prompt: string, only?: string}} Entry A request that the API answered. */

/**
 * @typedef {object} Answer A step, ready to be put in a protocol's words.
 * @property {string} id
 * @property {string} model
 * @property {string} [text]
 * @property {string} [think]
 * @property {(Tool & {id: string})[]} tools
 * @property {Usage} usage
 */

/**
 * @typedef {object} Protocol
 * @property {RegExp} path
 * @property {string} responsePrefix What the ids of its responses begin with.
 * @property {string} callPrefix What the ids of its tool calls begin with.
 * @property {boolean} [writesCache] It bills cache writes.
 * @property {boolean} [countsReasoning] It counts reasoning apart.
 * @property {(answer: Answer) => object} whole The body of an answer that is not streamed.
 * @property {(answer: Answer) => Iterable<any>} stream Its events. One with a `type` is sent under that name.
 */

export {};
