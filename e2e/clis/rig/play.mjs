// Plays one scenario inside the box, and checks what hmz makes of it.
//
//   node play.mjs SCENARIO
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ScriptedAPI } from "./api.mjs";
import { API, HOME, OTLP, requireBox } from "./cli.mjs";
import { compare } from "./compare.mjs";
import { Hmz } from "./hmz.mjs";
import { listen } from "./listen.mjs";
import { record } from "./record.mjs";

requireBox();

/** @type {import("./types.mjs").Scenario} */
const scenario = (await import(process.argv[2])).default;
const api = new ScriptedAPI(scenario);
let failed = false;

/**
 * @param {string} name
 * @param {string[]} problems
 * @param {string[]} [notes]
 */
function report(name, problems, notes = []) {
  failed ||= problems.length > 0;
  console.log([`${problems.length > 0 ? "FAIL" : "ok  "} ${name}`, ...problems, ...notes].join("\n       "));
}

/**
 * Compares a status with the requests that its sources tell of.
 * @param {string} name
 * @param {Hmz} hmz
 * @param {("files" | "otlp")[]} sources
 * @param {number} [patienceMs] How long hmz may take to catch up.
 */
async function check(name, hmz, sources, patienceMs = 0) {
  const ledger = api.ledger.filter((entry) => !entry.only || sources.includes(entry.only));
  const { totals, unrecorded = [], unrecordedInFiles = [] } = scenario;
  const expected = { totals, unrecorded: sources.includes("otlp") ? unrecorded : [...unrecorded, ...unrecordedInFiles] };
  const deadline = Date.now() + patienceMs;
  let status = await hmz.status();
  while (compare(status, ledger, expected).length > 0 && Date.now() < deadline) {
    await sleep(1000);
    status = await hmz.status();
  }
  record(`status-${name}.json`, JSON.stringify(status));
  const tokens = ledger.reduce((sum, entry) => sum + entry.input + entry.cache_read + entry.cache_write + entry.output, 0);
  const warnings = status.warnings.map((warning) => `warning: ${warning}`);
  report(`${name}: ${ledger.length} requests, ${tokens} tokens`, compare(status, ledger, expected), warnings);
}

const live = new Hmz(HOME);
/** @type {import("./hmz.mjs").Export[]} */
const exported = [];
await live.serve();
await api.listen(API);
await listen(OTLP, async (request, body, response) => {
  const sent = { path: request.url, type: request.headers["content-type"] ?? "", body };
  const number = String(exported.push(sent)).padStart(3, "0");
  record(`otlp/${number}-${sent.path.split("/").at(-1)}.${sent.type.includes("json") ? "json" : "pb"}`, body);
  const answer = await live.send(sent);
  response.writeHead(answer.status, { "content-type": sent.type });
  response.end(await answer.bytes());
});

await scenario.play();
report("script", api.problems());
await check("live", live, ["files", "otlp"], 10_000);
await live.stop();

await check("files", new Hmz(HOME), ["files"]);

if (scenario.complete) {
  const replay = new Hmz(fs.mkdtempSync("/tmp/home-"));
  await replay.serve();
  for (const sent of exported) {
    await replay.send(sent);
  }
  await check("otlp", replay, ["otlp"]);
  await replay.stop();
}
process.exit(failed ? 1 : 0);
