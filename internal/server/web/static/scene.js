// A timeline's slices, laid out in rows. Times are Unix microseconds. A slice is
// {line, index}: each line holds its slices as columns, in order and not overlapping.

export const lineHeight = 19;
const [thinHeight, groupHeight, trackGap] = [4, 24, 5];

/** The first of n indexes that passes a test which all later ones pass too. */
export function search(n, passes, from = 0) {
  let [low, high] = [from, n];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export class Scene {
  lines = []; // By id.
  ordered = []; // Those whose slices can be selected, from the top.
  count = 0;
  first = Infinity;
  last = -Infinity;
  matches = [];
  path; // The line of the critical path, if there is one.

  constructor({ groups, arrows, texts }) {
    Object.assign(this, { groups, arrows, texts });
    for (const group of groups) {
      for (const line of group.tracks.flatMap((track) => track.lines)) {
        this.lines[line.id] = Object.assign(line, { group, matches: [] });
        this.first = Math.min(this.first, line.start[0]);
        this.last = Math.max(this.last, line.end.at(-1));
        if (line.leads) this.path = line;
        if (!line.key) continue;
        this.ordered.push(line);
        this.count += line.key.length;
      }
    }
    this.categories = new Set(this.lines.flatMap((line) => [...new Set(line.category)].map((i) => texts[i])));
  }

  /** Gives each group, track and line its place. In a group that is folded, minor lines are thin. */
  arrange(isFolded) {
    this.height = 0;
    for (const group of this.groups) {
      Object.assign(group, { y: this.height, height: group.name ? groupHeight : 0, folded: isFolded(group.name) });
      this.height += group.height || trackGap;
      for (const track of group.tracks) {
        track.y = this.height;
        for (const line of track.lines) {
          Object.assign(line, { y: this.height, height: group.folded && line.minor ? thinHeight : lineHeight });
          this.height += line.height;
        }
        this.height = Math.max(this.height, track.y + lineHeight) + trackGap;
      }
    }
  }

  describe({ line, index: i }) {
    const [name, category, session] = [line.name, line.category, line.session].map((column) => this.texts[column?.[i]]);
    return { name, category, session, key: line.key?.[i], start: line.start[i], end: line.end[i], group: line.group.name };
  }

  find(session, key) {
    for (const line of this.ordered) {
      const index = line.key.findIndex((each, i) => each === key && this.texts[line.session[i]] === session);
      if (index >= 0) return { line, index };
    }
  }

  /** The slice that a leg of the critical path stands for, if any. Any other slice stands for itself. */
  behind(slice) {
    if (slice.line !== this.path) return slice;
    const tip = this.path.leads[slice.index];
    return tip ? { line: this.lines[tip.line], index: tip.index } : undefined;
  }

  /** The legs of one kind on the critical path, the longest first, each with the Ref of its slice. */
  legs(kind) {
    const { path, texts } = this;
    const indexes = [...(path?.kind.keys() ?? [])].filter((index) => texts[path.kind[index]] === kind);
    const legs = indexes.map((index) => {
      const slice = this.behind({ line: path, index });
      return { ...(slice && this.describe(slice)), start: path.start[index], end: path.end[index] };
    });
    return legs.sort((a, b) => b.end - b.start - (a.end - a.start));
  }

  /** The slice of a line that is nearest to a time, with its distance. */
  nearest(line, time) {
    const after = search(line.end.length - 1, (i) => line.end[i] >= time);
    const distance = (i) => Math.max(line.start[i] - time, time - line.end[i], 0);
    const index = after > 0 && distance(after - 1) < distance(after) ? after - 1 : after;
    return { line, index, distance: distance(index) };
  }

  /** The slice some steps along its line, or some lines down, from another. */
  beside({ line, index }, along, down) {
    if (along) return line.start[index + along] === undefined ? { line, index } : { line, index: index + along };
    const other = this.ordered[this.ordered.indexOf(line) + down];
    return other ? this.nearest(other, line.start[index]) : { line, index };
  }

  /** Finds the slices whose names hold a text, whatever its case. */
  match(text) {
    const wanted = text.trim().toLowerCase();
    const hits = wanted ? this.texts.map((name) => name.toLowerCase().includes(wanted)) : [];
    this.searching = wanted !== "";
    this.matches = [];
    for (const line of this.ordered) {
      line.matches = [];
      for (let index = 0; wanted && index < line.name.length; index++) {
        if (!hits[line.name[index]]) continue;
        line.matches.push(index);
        this.matches.push({ line, index });
      }
    }
    this.matches.sort((a, b) => a.line.start[a.index] - b.line.start[b.index]);
  }
}
