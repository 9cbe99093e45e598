// Holds hmz's status against the ledger.

/** @import { Entry, Scenario } from "./types.mjs" */

const counts = ["requests", "input", "cache_read", "cache_write", "output", "reasoning"];

/**
 * Adds rows up, under names such as "gpt-5 input". A model is named without its vendor and its date, and with dashes for dots.
 * @param {{model: string}[]} rows
 * @param {string[]} kinds
 * @returns {Record<string, number>}
 */
function sums(rows, kinds) {
  const total = {};
  for (const row of rows) {
    const model = row.model.replace(/^.*\/|-\d{8}$/g, "").replaceAll(".", "-");
    for (const kind of kinds) {
      const name = `${model} ${kind}`;
      total[name] = (total[name] ?? 0) + (row[kind] ?? 0);
    }
  }
  return total;
}

/**
 * Lists where a status differs from what the API billed and the scenario did.
 * @param {any} status
 * @param {Entry[]} ledger
 * @param {Pick<Scenario, "totals" | "unrecorded">} expected
 * @returns {string[]}
 */
export function compare(status, ledger, { totals, unrecorded = [] }) {
  const kinds = counts.filter((kind) => !unrecorded.includes(kind));
  const writesAreInput = unrecorded.includes("cache_write");
  const billed = ledger.map((entry) => ({ ...entry, requests: 1, input: entry.input + (writesAreInput ? entry.cache_write : 0) }));
  const counted = status.models.map((row) => ({ ...row, ...row.tokens }));
  const want = { ...sums(billed, kinds), ...totals };
  const got = sums(counted, kinds);
  for (const name of Object.keys(totals)) {
    got[name] = status.totals[name];
  }
  const differing = Object.keys({ ...want, ...got }).filter((name) => (got[name] ?? 0) !== (want[name] ?? 0));
  return differing.map((name) => `${name} is ${got[name] ?? 0}, not ${want[name] ?? 0}`);
}
