// A session that opencode 1 begins, and that opencode 2 copies to its own tables, resumes and forks.
import { first, forked, resumed, script, setUp, totals, version1, version2 } from "./common.mjs";

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: script(1, 2),
  totals,

  async play() {
    const prompt = setUp("opencode");
    const flags = ["--standalone", "--auto", "--continue"];
    await prompt(version1, "--title", "Port", first);
    await prompt(version2, ...flags, "--model", "openai/gpt-5.4", resumed);
    await prompt(version2, ...flags, "--fork", forked);
  },
};
