// opencode 2 in an empty home: a subagent, a resume with another provider, and a fork.
import { first, forked, resumed, script, setUp, totals, version2 } from "./common.mjs";

/** @type {import("../rig/types.mjs").Turn} */
const title = { prompt: "", session: "title", repeat: { text: "Configurable port" } };

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: script(2, 2),
  route: (body) => JSON.stringify(body).includes("Reply with only the title") && title,
  totals,

  async play() {
    const prompt = setUp("opencode");
    const flags = ["--standalone", "--auto"];
    await prompt(version2, ...flags, first);
    await prompt(version2, ...flags, "--continue", "--model", "openai/gpt-5.4", resumed);
    await prompt(version2, ...flags, "--continue", "--fork", forked);
  },
};
