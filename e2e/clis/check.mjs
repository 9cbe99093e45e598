// Installs CLIs, and plays their scenarios in the box.
//
//   node check.mjs [--newest] [CLI[@VERSION]...]
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

const here = import.meta.dirname;
const work = path.resolve(process.env.CLIS_DIR ?? path.join(here, "../../.tools/clis"));
const hmz = path.resolve(here, "../../bin/hmz");
const scenarioTimeoutMs = 10 * 60_000;

/**
 * Asks npm which version a tag or a range means today.
 * @param {string} name
 * @param {string} wanted
 * @returns {string}
 */
function resolveVersion(name, wanted) {
  const answer = execFileSync("npm", ["view", "--json", `${name}@${wanted}`, "version"], { encoding: "utf8" });
  return [JSON.parse(answer)].flat().at(-1);
}

/**
 * Installs what a CLI's package.json lists, unless it is there already.
 * @param {string} cli
 * @param {string} [wanted] Replaces the version of the first dependency.
 * @returns {{folder: string, version: string}}
 */
function install(cli, wanted) {
  const manifest = JSON.parse(fs.readFileSync(path.join(here, cli, "package.json"), "utf8"));
  const [name] = Object.keys(manifest.dependencies);
  if (wanted) {
    manifest.dependencies[name] = resolveVersion(name, wanted);
  }
  const version = manifest.dependencies[name];
  const folder = path.join(work, `${cli}-${version}`);
  const stamp = path.join(folder, "installed.json");
  const text = JSON.stringify(manifest);
  if (!fs.existsSync(stamp) || fs.readFileSync(stamp, "utf8") !== text) {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, "package.json"), text);
    const npmSettings = path.join(here, cli, ".npmrc");
    if (fs.existsSync(npmSettings)) {
      fs.copyFileSync(npmSettings, path.join(folder, ".npmrc"));
    }
    // An install script would run outside the box.
    execFileSync("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder, stdio: "inherit" });
    fs.writeFileSync(stamp, text);
  }
  return { folder, version };
}

/**
 * Plays every scenario of a CLI, and tells whether all of them passed.
 * @param {string} cli
 * @param {string} [wanted]
 * @returns {boolean}
 */
function check(cli, wanted) {
  const { folder, version } = install(cli, wanted);
  const node = path.resolve(process.execPath, "../..");
  const scenarios = fs.globSync("{scenario*,play}.mjs", { cwd: path.join(here, cli) }).sort();
  let passed = scenarios.length > 0;
  for (const scenario of scenarios) {
    const home = path.join(work, "homes", `${cli}-${path.basename(scenario, ".mjs")}`);
    fs.rmSync(home, { recursive: true, force: true });
    fs.mkdirSync(home, { recursive: true });
    console.log(`== ${cli} ${version}, ${scenario}, in ${home}`);
    const player = scenario === "play.mjs" ? [] : ["/home/clis/rig/play.mjs"];
    const command = ["node", ...player, `/home/clis/${cli}/${scenario}`];
    const options = { stdio: "inherit", timeout: scenarioTimeoutMs, killSignal: "SIGKILL" };
    const { status } = spawnSync(path.join(here, "box.sh"), [home, folder, node, hmz, ...command], options);
    passed &&= status === 0;
  }
  return passed;
}

if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(`The CLIs need Node 24 or later. This is ${process.version}.`);
  process.exit(2);
}
const { values, positionals } = parseArgs({ options: { newest: { type: "boolean" } }, allowPositionals: true });
const known = fs.globSync("*/package.json", { cwd: here }).map(path.dirname).sort();
const failed = [];
for (const target of positionals.length > 0 ? positionals : known) {
  const [cli, wanted = values.newest ? "latest" : undefined] = target.split("@");
  if (!known.includes(cli)) {
    console.error(`There is no folder for ${cli}. Choose from: ${known.join(", ")}.`);
    process.exit(2);
  }
  try {
    if (!check(cli, wanted)) {
      failed.push(cli);
    }
  } catch (error) {
    console.error(error.message);
    failed.push(cli);
  }
}
console.log(failed.length > 0 ? `Failed: ${failed.join(", ")}` : "Passed");
process.exitCode = failed.length > 0 ? 1 : 0;
