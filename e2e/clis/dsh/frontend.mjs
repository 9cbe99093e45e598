// A plugin that stands in for a front end, since the headless one can neither resume nor approve.
// It resumes $SESSION with $PROMPT, and allows each call once hmz has shown the wait.
import { MODULES } from "../rig/cli.mjs";
import { expectWaiting } from "../rig/waiting.mjs";

const { createUserMessage } = await import(`${MODULES}/@deepseek-ai/dsh-llm/lib/index.js`);

export const inject = ["agentDefaultModel", "agents", "sessions"];

/** @param {any} context */
async function converse(context) {
  let approvals = 0;
  context.on("approval/request", async () => {
    await expectWaiting();
    approvals++;
    return "allowed-once";
  });

  await context.get("loader").await();
  const { provider, model } = context.agentDefaultModel.currentSelection();
  const { agent } = await context.agents.resume({ resumeSessionId: process.env.SESSION, agentOptions: { provider, model } });
  agent.followup(createUserMessage({ content: [{ type: "text", text: process.env.PROMPT }], source: { kind: "user" } }));
  await agent.whenIdle();
  await context.sessions.flush(agent.session);
  if (approvals === 0) {
    throw new Error("No approval was shown as a wait.");
  }
}

/** @param {any} context */
export function apply(context) {
  const exit = context.get("appExit");
  converse(context).then(
    () => exit(0),
    (error) => {
      console.error(error);
      exit(1);
    },
  );
}
