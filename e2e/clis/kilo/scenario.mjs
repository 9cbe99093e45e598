// A subagent, a resume with another provider, and a fork, which copies the subagent too.
import { first, forked, resumed, script, setUp, totals } from "../opencode/common.mjs";
import { MODULES } from "../rig/cli.mjs";

const kilo = `${MODULES}/@kilocode/cli-linux-x64/bin/kilo`;

/** @type {import("../rig/types.mjs").Scenario} */
export default {
  script: script(1, 1),
  totals,

  async play() {
    const prompt = setUp("kilo", { KILO_NO_DAEMON: "1", KILO_TELEMETRY_LEVEL: "off" });
    await prompt(kilo, "--auto", "--title", "Port", first);
    await prompt(kilo, "--auto", "--continue", "--model", "openai/gpt-5.4", resumed);
    await prompt(kilo, "--auto", "--continue", "--fork", forked);
  },
};
