// OpenAI's Chat Completions.

/** @param {import("../types.mjs").Answer} answer */
function whole({ id, model, text, think, tools, usage }) {
  const prompt = usage.input + usage.cache_read;
  const calls = tools.map((tool, index) => ({
    index,
    id: tool.id,
    type: "function",
    function: { name: tool.name, arguments: JSON.stringify(tool.args) },
  }));
  const message = { role: "assistant", content: text ?? null, reasoning_content: think, tool_calls: calls.length > 0 ? calls : undefined };
  return {
    id,
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
    usage: {
      prompt_tokens: prompt,
      completion_tokens: usage.output,
      total_tokens: prompt + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cache_read },
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  };
}

/** @param {import("../types.mjs").Answer} answer */
function* stream(answer) {
  const { choices, usage, ...head } = whole(answer);
  const [{ message, finish_reason }] = choices;
  const base = { ...head, object: "chat.completion.chunk" };
  const chunk = (delta, reason = null) => ({ ...base, choices: [{ index: 0, delta, finish_reason: reason }] });
  yield chunk({ role: "assistant", content: "" });
  if (answer.think) {
    yield chunk({ reasoning_content: answer.think });
  }
  if (answer.text) {
    yield chunk({ content: answer.text });
  }
  for (const call of message.tool_calls ?? []) {
    yield chunk({ tool_calls: [call] });
  }
  yield chunk({}, finish_reason);
  yield { ...base, choices: [], usage };
  yield "[DONE]";
}

/** @type {import("../types.mjs").Protocol} */
export default { path: /\/chat\/completions$/, responsePrefix: "chatcmpl-", callPrefix: "call_", countsReasoning: true, whole, stream };
