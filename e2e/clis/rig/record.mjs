// What a scenario leaves for whoever looks into a failure.
import fs from "node:fs";
import path from "node:path";

/**
 * Adds to a file of the record.
 * @param {string} name
 * @param {string | Buffer} content
 */
export function record(name, content) {
  const file = path.join(process.env.HOME, ".record", name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, content);
}
