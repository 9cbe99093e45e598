// Numbers and times, written as the commands write them.

const plain = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const cents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const dayOfYear = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });
const two = (n) => String(Math.floor(n)).padStart(2, "0");

export const whole = (n) => plain.format(n);
export const short = (n) => compact.format(n).replace("K", "k");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
export const tokens = ({ tokens: t }) => t.input + t.output + t.cache_read + t.cache_write;
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const words = (name) => name.replaceAll("_", " ");
export const folder = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** Returns a function that shortens each of some paths to its last parts, as few as tell it from the others. */
export function shortener(paths) {
  const end = (path, parts) => path.split(/[/\\]/).filter(Boolean).slice(-parts).join("/") || path;
  const namesakes = Map.groupBy(new Set(paths), folder);
  return (path) => {
    const others = (namesakes.get(folder(path)) ?? []).filter((other) => other !== path);
    const parts = [1, 2, 3].find((n) => others.every((other) => end(other, n) !== end(path, n)));
    return parts ? end(path, parts) : path;
  };
}

export const bytes = (n) => (n < 1000 ? `${n} B` : `${short(n).replace("B", "G").replace(/\D$/, " $&")}B`);

export function dollars(amount) {
  if (amount >= 1 || amount === 0) return `$${cents.format(amount)}`;
  return amount < 0.00005 ? "<$0.0001" : `$${amount.toFixed(4)}`;
}

/** What something cost. Work with no price is never shown as free. */
export function cost({ cost_usd: amount, cost_is_floor: isFloor, unpriced_tokens: unpriced = 1 }) {
  if (isFloor && amount === 0 && !unpriced) return `≥${dollars(0)}`; // What is missing is work, not a price.
  if (isFloor) return amount ? `≥${dollars(amount).replace("<$0.0001", "$0.0000")}` : "unpriced";
  return dollars(amount ?? 0);
}

/** A length of time in its two largest units. */
export function length(seconds) {
  const s = Math.max(seconds, 0);
  if (s < 60) return `${Math.floor(s)}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m${two(s % 60)}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h${two((s / 60) % 60)}m`;
  return `${Math.floor(s / 86400)}d${two((s / 3600) % 24)}h`;
}

/** A length of time in which parts of a second matter. */
export function exactly(seconds) {
  if (seconds >= 60) return length(seconds);
  return seconds >= 1 || seconds === 0 ? `${+seconds.toFixed(1)}s` : `${+(seconds * 1000).toPrecision(3)}ms`;
}

export const between = (from, to) => (new Date(to) - new Date(from)) / 1000;

export function clock(time) {
  const t = new Date(time);
  return `${two(t.getHours())}:${two(t.getMinutes())}:${two(t.getSeconds())}`;
}

/** The local date, as in 2026-12-24. */
export function date(time) {
  const t = new Date(time);
  return `${t.getFullYear()}-${two(t.getMonth() + 1)}-${two(t.getDate())}`;
}

export const day = (time) => (new Date(time).getFullYear() === new Date().getFullYear() ? dayOfYear.format(new Date(time)) : date(time));

let showsDays = false;

/** Says which stretch of time the view is about. If that crosses a midnight, times are written with their day. */
export function cover(first, last) {
  showsDays = date(first) !== date(last);
}

/** A time within the view's stretch. */
export const when = (time) => (showsDays ? `${day(time)}, ${clock(time)}` : clock(time));

export const moment = (time) => `${day(time)}, ${clock(time).slice(0, 5)}`;

/** A word that a shell takes as it is. */
export const quoted = (word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A line for a shell. Empty flags and operands are left out, and no operand can pass for a flag. */
export function commandLine(start, flags, operands) {
  const words = operands.filter(Boolean);
  const separator = words.some((word) => word.startsWith("-")) && "--";
  return [start, ...flags, separator, ...words.map(quoted)].filter(Boolean).join(" ");
}
